target_sources(xmprt PRIVATE Accesses.cpp Directives.cpp Rendezvous.cpp Watch.cpp WatchAccess.cpp
                             WatchRegistry.cpp)
