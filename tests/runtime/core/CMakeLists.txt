penumbra_add_runtime_test(core_values_test ValuesTest.cpp)
penumbra_add_mpi_test(core_test SOURCES InquiryTest.cpp MappingTest.cpp RANKS 6)
