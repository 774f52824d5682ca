penumbra_add_mpi_test(collectives_test SOURCES CollectivesTest.cpp RANKS 1 2 6)
