target_sources(xmprt PRIVATE Gmove.cpp Mover.cpp Routes.cpp)
