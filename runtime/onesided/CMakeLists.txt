target_sources(xmprt PRIVATE Directory.cpp MpiOneSided.cpp)
