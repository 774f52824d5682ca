target_sources(xmprt PRIVATE File.cpp GlobalIo.cpp SectionShare.cpp SharedPosition.cpp)
