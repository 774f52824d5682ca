target_sources(xmprt PRIVATE LocalSections.cpp ReadTable.cpp StaleShadows.cpp Trial.cpp Trials.cpp
                             Verifier.cpp)
