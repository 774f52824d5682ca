target_sources(xmprt PRIVATE LocalSections.cpp StaleShadows.cpp)
