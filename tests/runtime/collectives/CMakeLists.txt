penumbra_add_mpi_test(collectives_test SOURCES CollectivesTest.cpp RANKS 1 2 6)
penumbra_add_runtime_test(exact_sum_test ExactSumTest.cpp)

add_custom_target(large_collectives
  COMMAND ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT}
          ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:collectives_test>
          --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Large.*
  VERBATIM)
