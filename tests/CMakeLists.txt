# Tests spend their time in the compiler, not in their own code.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

# More ranks than cores, on one host, over loopback alone. Other MPIs ignore these.
set(PENUMBRA_MPI_TEST_ENVIRONMENT
    OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_btl_tcp_if_include=lo
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    UCX_NET_DEVICES=lo
    # Open MPI otherwise spends 0.2 s of each launch looking for network cards,
    OMPI_MCA_pml=ob1
    # and waits a second or two after a failure.
    OMPI_MCA_odls_base_sigkill_timeout=0)

set(PENUMBRA_XMPCC "" CACHE FILEPATH "Another build's xmpcc, to run only tests/programs with")
if(PENUMBRA_XMPCC)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  add_subdirectory(programs)
  return()
endif()
set(PENUMBRA_XMPCC "${PENUMBRA_BIN_DIR}/xmpcc")
find_package(GTest CONFIG REQUIRED)

# The runtime for Debian's MPICH. That spins, so more ranks than cores are slow.
set(mpich_build "${PROJECT_BINARY_DIR}/mpich")
add_custom_target(mpich-runtime USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -S "${PROJECT_SOURCE_DIR}" -B "${mpich_build}" -G "${CMAKE_GENERATOR}"
          -DPENUMBRA_COMPILER=OFF -DMPI_EXECUTABLE_SUFFIX=.mpich
          "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
  COMMAND ${CMAKE_COMMAND} --build "${mpich_build}" --target runtime/all)

add_subdirectory(runtime)
if(PENUMBRA_COMPILER)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  add_subdirectory(frontend)
  add_subdirectory(translator)
  add_subdirectory(driver)
  add_subdirectory(programs)
  add_subdirectory(python)
  add_subdirectory(docs)
  add_subdirectory(random)
  add_subdirectory(fuzz)
  add_subdirectory(lint)
  if(PENUMBRA_EXAMPLES)
    add_subdirectory(examples)
  endif()
endif()
