penumbra_add_mpi_test(outside_test SOURCES StepTest.cpp RANKS 2)
