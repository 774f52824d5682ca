penumbra_add_runtime_test(tuner_test TunerTest.cpp ../report/ReportTest.cpp
                          ../report/TuningFileTest.cpp)

penumbra_add_mpi_test(halo_test
  SOURCES ExchangeTest.cpp HaloFixture.cpp RobustnessTest.cpp
          ../memory/StorageTest.cpp ../onesided/OneSidedTest.cpp ../coarray/CoarrayTest.cpp
  RANKS 1 2 4)
foreach(ranks IN ITEMS 3 6)
  penumbra_add_mpi_run(halo_test.np${ranks} halo_test ${ranks} ARGUMENTS --gtest_filter=-*/Device)
endforeach()
target_compile_definitions(halo_test PRIVATE PENUMBRA_HAS_SHMEM=$<BOOL:${PENUMBRA_HAS_SHMEM}>)
# For the OpenMP hook of the threaded copies.
target_link_libraries(halo_test PRIVATE xmprt_startup nlohmann_json::nlohmann_json)
target_link_options(halo_test PRIVATE LINKER:--undefined=xmprt_offer_threads)
penumbra_add_mpi_run(halo_test.threads halo_test 1
  ENVIRONMENT OMP_NUM_THREADS=2 OMPI_MCA_hwloc_base_binding_policy=none
  ARGUMENTS --gtest_filter=*Threads*)

# Runs outside CTest, which take long or need more of the machine.
set(with_environment ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT} XMP_TIMEOUT=120)

add_custom_target(check-halo-large USES_TERMINAL VERBATIM
  COMMAND ${with_environment} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
          $<TARGET_FILE:halo_test> --gtest_also_run_disabled_tests --gtest_filter=*DISABLED_*)

set(two_hosts ${with_environment} "${PROJECT_SOURCE_DIR}/scripts/mpirun-two-hosts")
add_custom_target(check-halo-two-hosts USES_TERMINAL VERBATIM
  COMMAND ${two_hosts} -n 2 $<TARGET_FILE:halo_test>
  COMMAND ${two_hosts} -n 4 $<TARGET_FILE:halo_test>
  COMMAND ${two_hosts} -n 5 $<TARGET_FILE:halo_test>)

# In a mount namespace whose /dev/shm is full. Open MPI keeps its own segments elsewhere.
add_custom_target(check-halo-full-shm USES_TERMINAL VERBATIM
  COMMAND ${with_environment} OMPI_MCA_btl_vader_backing_directory=/tmp
          OMPI_MCA_osc_rdma_backing_directory=/tmp unshare --mount sh -c
          [[mount -t tmpfs -o size=4k none /dev/shm && echo >/dev/shm/filler && exec "$@"]] sh
          ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:halo_test>)

set(mpich_test "${mpich_build}/tests/runtime/reflect/halo_test")
add_custom_target(check-halo-mpich USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} --build "${mpich_build}" --target halo_test
  COMMAND ${with_environment} mpiexec.mpich -n 2 "${mpich_test}"
  COMMAND ${with_environment} MPIR_CVAR_NOLOCAL=1 mpiexec.mpich -n 2 "${mpich_test}"
  COMMAND ${with_environment} MPIR_CVAR_NUM_CLIQUES=2 mpiexec.mpich -n 3 "${mpich_test}")
add_dependencies(check-halo-mpich mpich-runtime)
