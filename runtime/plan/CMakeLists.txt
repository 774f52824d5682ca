target_sources(xmprt PRIVATE ArraySection.cpp HaloPlan.cpp Intersection.cpp MovePlan.cpp)
