# Libraries and programs share a precompiled header, so they must be compiled alike.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(runtime_test_support STATIC support/Failures.cpp)
target_link_libraries(runtime_test_support PUBLIC xmprt GTest::gtest)
penumbra_precompile(runtime_test_support ${PENUMBRA_COMMON_HEADERS} <random> <gtest/gtest.h>)
add_library(runtime_mpi_test_main OBJECT support/MpiTestMain.cpp)
# With the runtime's threads, as in a program.
find_package(OpenMP REQUIRED COMPONENTS C)
target_link_libraries(runtime_mpi_test_main PUBLIC runtime_test_support xmprt_startup
                      -Wl,--push-state,--no-as-needed ${OpenMP_C_LIBRARIES} -Wl,--pop-state)
target_link_options(runtime_mpi_test_main PUBLIC LINKER:--undefined=xmprt_offer_threads)

# penumbra_add_runtime_test(NAME SOURCES...): a suite that needs no MPI launch.
function(penumbra_add_runtime_test name)
  add_executable(${name} ${ARGN})
  target_precompile_headers(${name} REUSE_FROM runtime_test_support)
  target_link_libraries(${name} PRIVATE runtime_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# penumbra_add_mpi_run(NAME TARGET RANKS [ENVIRONMENT VAR=VALUE...] [ARGUMENTS ...])
function(penumbra_add_mpi_run name target ranks)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "ENVIRONMENT;ARGUMENTS")
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${arg_ARGUMENTS})
  set(environment ${PENUMBRA_MPI_TEST_ENVIRONMENT} XMP_TIMEOUT=120 ${arg_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
                                          PROCESSORS ${ranks})
endfunction()

# penumbra_add_mpi_test(NAME SOURCES ... RANKS ...): a suite that every rank runs with XMP started,
# once for each rank count.
function(penumbra_add_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;RANKS")
  add_executable(${name} ${arg_SOURCES})
  target_precompile_headers(${name} REUSE_FROM runtime_test_support)
  target_link_libraries(${name} PRIVATE runtime_mpi_test_main)
  foreach(ranks IN LISTS arg_RANKS)
    penumbra_add_mpi_run(${name}.np${ranks} ${name} ${ranks})
  endforeach()
endfunction()

foreach(folder IN ITEMS core collectives startup mapping plan copy gmove transform io reflect tiling
                       outside serial transport)
  add_subdirectory(${folder})
endforeach()
if(TARGET xmprt_netcdf)
  add_subdirectory(netcdf)
endif()

add_test(NAME runtime_layers
         COMMAND ${CMAKE_COMMAND} "-DLAYERS=${PENUMBRA_RUNTIME_LAYERS}"
                 "-DRUNTIME=${PROJECT_SOURCE_DIR}/runtime"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/CheckLayers.cmake")
