set(environment ${PENUMBRA_MPI_TEST_ENVIRONMENT} "PENUMBRA_BUILD=${PROJECT_BINARY_DIR}"
                "MPIEXEC=${MPIEXEC_EXECUTABLE}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/python"
                PYTHONDONTWRITEBYTECODE=1)

add_test(NAME python/call COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
                                  "${CMAKE_CURRENT_SOURCE_DIR}/test_call.py")
add_test(NAME python/spawn COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test_spawn.py")
add_test(NAME python/installing COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test_installing.py")
set_tests_properties(python/call python/spawn python/installing
                     PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
