target_sources(xmprt PRIVATE Accesses.cpp Boxes.cpp Directives.cpp Nests.cpp Rendezvous.cpp Watch.cpp WatchAccess.cpp
                             WatchRegistry.cpp)
