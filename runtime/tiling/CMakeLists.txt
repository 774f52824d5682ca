target_sources(xmprt PRIVATE Chains.cpp ChainTuning.cpp Tiling.cpp)
