penumbra_add_mpi_test(outside_test SOURCES SharedCallTest.cpp RANKS 2)
