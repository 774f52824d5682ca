# The examples are whole programs, so their tests run them and read what they print.
set(environment ${PENUMBRA_MPI_TEST_ENVIRONMENT} "PENUMBRA_BUILD=${PROJECT_BINARY_DIR}"
                "PENUMBRA_MPIEXEC=${MPIEXEC_EXECUTABLE}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/examples"
                PYTHONDONTWRITEBYTECODE=1)

set(suites climate hydro optimized plain_c programs runner twins)
if(TARGET xmprt_netcdf)
  list(APPEND suites climate_files)
endif()
if(TARGET climate_device_program)
  list(APPEND suites device)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME examples.${suite} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_tests_properties(examples.${suite} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()
