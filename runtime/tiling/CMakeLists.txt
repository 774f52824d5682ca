target_sources(xmprt PRIVATE Directives.cpp HaloDepth.cpp Queue.cpp Signals.cpp Steps.cpp Storages.cpp Tiling.cpp
                             Ways.cpp)
