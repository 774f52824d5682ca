target_sources(xmprt PRIVATE Rims.cpp)
