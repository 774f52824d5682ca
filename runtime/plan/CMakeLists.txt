target_sources(xmprt PRIVATE HaloPlan.cpp Intersection.cpp)
