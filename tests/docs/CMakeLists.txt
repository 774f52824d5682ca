add_test(NAME docs/tutorial
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run_tutorial.py"
                 "${PROJECT_SOURCE_DIR}/docs/tutorial.md" "${PENUMBRA_BIN_DIR}/xmpcc"
                 "${MPIEXEC_EXECUTABLE}")
set_property(TEST docs/tutorial PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT}
                                                     OMP_WAIT_POLICY=passive)
