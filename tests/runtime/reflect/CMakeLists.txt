penumbra_add_runtime_test(tuner_test TunerTest.cpp ../report/ReportTest.cpp)

penumbra_add_mpi_test(halo_test
  SOURCES ExchangeTest.cpp HaloFixture.cpp RobustnessTest.cpp
          ../memory/StorageTest.cpp ../onesided/OneSidedTest.cpp
  RANKS 1 2 3 4 6)
# For the OpenMP hook of the threaded copies.
target_link_libraries(halo_test PRIVATE xmprt_startup gomp nlohmann_json::nlohmann_json)
target_link_options(halo_test PRIVATE LINKER:--undefined=xmprt_offer_threads)
penumbra_add_mpi_run(halo_test.threads halo_test 1
  ENVIRONMENT OMP_NUM_THREADS=2 OMPI_MCA_hwloc_base_binding_policy=none
  ARGUMENTS --gtest_filter=*Threads*)

# Longer runs, outside CTest.
add_custom_target(check-halo-large
  COMMAND ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT}
          ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:halo_test>
          --gtest_also_run_disabled_tests --gtest_filter=*DISABLED_*
  USES_TERMINAL VERBATIM)
