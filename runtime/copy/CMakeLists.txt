target_sources(xmprt PRIVATE ArithmeticKernels.cpp AssignKernels.cpp Copy.cpp Nest.cpp)
