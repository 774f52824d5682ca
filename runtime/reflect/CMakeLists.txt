target_sources(xmprt PRIVATE Inferred.cpp Recorded.cpp Reflect.cpp Schedule.cpp)
