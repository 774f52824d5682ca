target_sources(xmprt PRIVATE Channel.cpp Messaging.cpp RegionType.cpp SharedSlots.cpp)
