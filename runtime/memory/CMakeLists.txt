target_sources(xmprt PRIVATE Arena.cpp FreeRanges.cpp Segment.cpp SharedMemory.cpp Storage.cpp)
