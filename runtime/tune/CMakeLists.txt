target_sources(xmprt PRIVATE Tuner.cpp Tuning.cpp)
