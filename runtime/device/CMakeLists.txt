target_sources(xmprt PRIVATE Device.cpp DeviceCopy.cpp Sections.cpp Staging.cpp)
