set(differential ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT}
                 "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/differential.py"
                 "--xmpcc=${PENUMBRA_BIN_DIR}/xmpcc" "--mpirun=${MPIEXEC_EXECUTABLE}")
set(checked "--flags=--cc=clang-19 -fxmp-check")
set(inferred ${differential} --halos inferred)
set(careless ${differential} --halos careless)
set(checked_and_optimized "${checked} -fxmp-optimize")

add_test(NAME random/optimised COMMAND ${differential} --count 10 --launches 6 --flags=-O2)
add_test(NAME random/checked COMMAND ${differential} --first 50 --count 30 --launches 2 ${checked})
add_test(NAME random/spoilt COMMAND ${differential} --first 50 --count 12 --launches 1 --spoil)
add_test(NAME random/inferred
         COMMAND ${inferred} --count 20 --launches 3 --flags=-fxmp-optimize)
add_test(NAME random/careless COMMAND ${careless} --count 20 --launches 3)
add_test(NAME random/inferred-checked
         COMMAND ${inferred} --first 50 --count 5 --launches 1 ${checked_and_optimized})

add_custom_target(check-random USES_TERMINAL VERBATIM
  COMMAND ${differential} --count 2000
  COMMAND ${differential} --first 2000 --count 200 ${checked}
  COMMAND ${differential} --first 2000 --count 200 --launches 1 --spoil
  COMMAND ${inferred} --count 1000
  COMMAND ${careless} --count 1000
  COMMAND ${inferred} --count 1000 --launches 2 ${checked} ${checked_and_optimized}
  COMMAND ${careless} --count 1000 --launches 2 ${checked})
add_dependencies(check-random xmpcc)
