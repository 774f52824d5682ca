target_sources(xmprt PRIVATE Host.cpp Segment.cpp)
