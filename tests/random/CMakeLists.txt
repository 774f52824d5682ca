set(differential Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/differential.py"
                 "--xmpcc=${PENUMBRA_BIN_DIR}/xmpcc" "--mpirun=${MPIEXEC_EXECUTABLE}")

add_test(NAME random/serial_results COMMAND ${differential} --count 24 --batch 12 --launches 3
                                            --flags=-O2 "--flags=--cc=clang-19 -O0")
set_property(TEST random/serial_results PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT})

list(TRANSFORM differential REPLACE "^Python3::Interpreter$" "${Python3_EXECUTABLE}")
set(differential ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT} ${differential})
add_custom_target(check-random USES_TERMINAL VERBATIM COMMAND ${differential} --count 2000)
add_dependencies(check-random xmpcc)
