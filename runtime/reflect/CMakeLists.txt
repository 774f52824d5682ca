target_sources(xmprt PRIVATE HaloSchedule.cpp Inferred.cpp Pipeline.cpp Recorded.cpp Reflect.cpp)
