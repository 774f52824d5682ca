target_sources(xmprt PRIVATE Arena.cpp FreeRanges.cpp Storage.cpp)
