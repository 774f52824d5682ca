# The procedures and global I/O add their suites to this program.
penumbra_add_mpi_test(movement_test SOURCES GmoveTest.cpp TestArray.cpp RANKS 1 4 6)
target_link_libraries(movement_test PRIVATE random_mapping)
