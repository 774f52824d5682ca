target_sources(xmprt PRIVATE Draft.cpp File.cpp FileShare.cpp GlobalIo.cpp PosixFile.cpp
                             SectionTransfer.cpp SharedFile.cpp)
