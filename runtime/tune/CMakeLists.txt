target_sources(xmprt PRIVATE RememberedTuning.cpp Tuner.cpp Tuning.cpp TuningFile.cpp)
