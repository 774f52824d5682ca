target_sources(xmprt PRIVATE RegionType.cpp)
