target_sources(xmprt PRIVATE HaloSchedule.cpp Inferred.cpp Recorded.cpp Reflect.cpp)
