target_sources(xmprt PRIVATE LocalSections.cpp ReadTable.cpp Rerun.cpp Reruns.cpp StaleCell.cpp
                             StaleShadows.cpp Traps.cpp Verifier.cpp)
