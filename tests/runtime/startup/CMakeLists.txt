# Whole processes, linked as xmpcc links them.
function(link_as_xmpcc target)
  target_link_directories(${target} PRIVATE "${PENUMBRA_LIB_DIR}")
  target_link_libraries(${target} PRIVATE ${ARGN} ${PENUMBRA_LINK_FLAGS} xmprt_startup)
endfunction()

add_library(startup_library SHARED Translated.c)
link_as_xmpcc(startup_library ${PENUMBRA_SHARED_LINK_FLAGS})

add_executable(startup_xmp_main XmpMain.c)
link_as_xmpcc(startup_xmp_main startup_library ${PENUMBRA_PROGRAM_LINK_FLAGS})

add_executable(startup_mpi_main MpiMain.c)
link_as_xmpcc(startup_mpi_main startup_library ${PENUMBRA_PROGRAM_LINK_FLAGS})
set_target_properties(startup_mpi_main PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)

add_executable(startup_loader MpiMain.c)
target_include_directories(startup_loader PRIVATE "${PROJECT_SOURCE_DIR}" "${PENUMBRA_INCLUDE_DIR}")
target_compile_definitions(startup_loader PRIVATE LIBRARY="$<TARGET_FILE:startup_library>")
target_link_libraries(startup_loader PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
add_dependencies(startup_loader startup_library)

# expect_run(NAME STATUS ONCE [PROGRAM TARGET] [SCENARIO NAME] [ENVIRONMENT ...] [TRACE_EVENTS N]),
# on three ranks
function(expect_run name status once)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "PROGRAM;SCENARIO;TRACE_EVENTS" "ENVIRONMENT")
  if(NOT arg_PROGRAM)
    set(arg_PROGRAM startup_xmp_main)
  endif()
  if(NOT arg_SCENARIO)
    set(arg_SCENARIO ${name})
  endif()
  set(command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS}
              $<TARGET_FILE:${arg_PROGRAM}> ${arg_SCENARIO})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${folder}")
  add_test(NAME startup.${name} WORKING_DIRECTORY "${folder}"
           COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DSTATUS=${status} "-DONCE=${once}"
                   -DTRACE_EVENTS=${arg_TRACE_EVENTS} -P "${CMAKE_CURRENT_SOURCE_DIR}/ExpectRun.cmake")
  set(environment ${PENUMBRA_MPI_TEST_ENVIRONMENT} ${arg_ENVIRONMENT})
  set_tests_properties(startup.${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

expect_run(mpi_main 0 PASS PROGRAM startup_mpi_main)
expect_run(loaded_library 0 PASS PROGRAM startup_loader)
expect_run(own_mpi_calls 0 PASS)
# The process's name, and each rank's name and span.
expect_run(untidy_end 0 PASS TRACE_EVENTS 7)
expect_run(all_fail_and_the_first_is_slow 3 "no newline")
expect_run(one_exits_while_the_others_wait 4 "waiting for rank 2, which has called exit")
expect_run(one_exits_while_the_others_are_in_mpi 5 "ending the job with status 5")
expect_run(one_exits_quietly_while_the_others_are_in_mpi 1
           "error on rank 1: waiting in an MPI call, but rank 0 has called exit")
expect_run(one_returns_while_the_others_wait_in_a_chain 1
           "error on rank 0: waiting in an MPI call, but rank 1 has returned")
expect_run(one_finishes_early 0 PASS)
expect_run(one_skips_a_barrier 1 "c:7: error on rank 0: waiting for rank 1, which has returned")
expect_run(one_is_too_late 1 "c:7: error on rank .: still waiting for rank 0"
           ENVIRONMENT XMP_TIMEOUT=0.5)
expect_run(different_collectives 1 "c:7: error on rank 0: .* barrier, but rank 1 is in a reduction"
           ENVIRONMENT XMP_COLLECTIVES=mpi)
expect_run(all_but_the_first_err 1 "c:7: error on rank .: 100% wrong")
expect_run(bad_setting 1 "XMP_PLACEMENT is 'tiled', but must be one of: linear, blocked"
           ENVIRONMENT XMP_PLACEMENT=tiled)

# expect_osc(NAME IN_FILE IN_EFFECT [VARIABLE=VALUE...]): Open MPI's choice of one-sided components
function(expect_osc name in_file in_effect)
  set(parameters "${CMAKE_CURRENT_BINARY_DIR}/${name}.conf")
  file(WRITE "${parameters}" "osc = ${in_file}\n")
  expect_run(${name} 0 "osc is '${in_effect}'" SCENARIO print_osc
             ENVIRONMENT NEEDS_HALOS=1 "OMPI_MCA_mca_base_param_files=${parameters}" ${ARGN})
endfunction()

include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_c_source_compiles("#include <mpi.h>\nint main(void) { char old[OMPI_MAJOR_VERSION < 5 ? 1 : -1]; }"
                        PENUMBRA_HAS_OPEN_MPI_4)
if(PENUMBRA_HAS_OPEN_MPI_4)
  expect_osc(osc_of_debian "^ucx,pt2pt" ".ucx")
  expect_osc(osc_of_site "sm,rdma" "sm,rdma")
  expect_osc(osc_of_user "^ucx,pt2pt" "sm,pt2pt" OMPI_MCA_osc=sm,pt2pt)
endif()
