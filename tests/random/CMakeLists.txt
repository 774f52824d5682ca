set(differential ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT}
                 "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/differential.py"
                 "--xmpcc=${PENUMBRA_BIN_DIR}/xmpcc" "--mpirun=${MPIEXEC_EXECUTABLE}")
set(checked "--flags=--cc=clang-19 -fxmp-check")
set(inferred_and_checked "${checked} -fxmp-auto-reflect")

function(add_random_test name)
  add_test(NAME random/${name} COMMAND ${differential} ${ARGN})
endfunction()

add_random_test(optimised --count 10 --launches 6 --flags=-O2)
add_random_test(checked --first 50 --count 30 --launches 2 ${checked})
add_random_test(spoilt --first 50 --count 8 --launches 1 --spoil)
add_random_test(planted --kind careless --first 100 --count 24 --plant)
add_random_test(inferred --kind inferred --count 20 --launches 3)
add_random_test(careless --kind careless --count 20 --launches 3)
add_random_test(stepping --kind stepping --count 20 --launches 3)
add_random_test(serial --kind serial --count 40 --launches 4)
add_random_test(inferred-checked --kind inferred --first 50 --count 5 --launches 1
                "${inferred_and_checked} -fxmp-optimize")

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(sweep ${differential} --jobs ${cores})
add_custom_target(check-random USES_TERMINAL VERBATIM
  COMMAND ${sweep} --kind written inferred careless --count 10000
  COMMAND ${sweep} --kind stepping --count 5000
  COMMAND ${sweep} --kind serial --count 7000
  COMMAND ${sweep} --kind written careless stepping --count 2000 --plant
  COMMAND ${sweep} --first 10000 --count 200 --launches 1 --spoil
  COMMAND ${sweep} --kind written careless --count 1000 --launches 2 ${checked}
          "${checked} -fxmp-optimize"
  COMMAND ${sweep} --kind inferred --count 500 --launches 2 ${inferred_and_checked}
          "${inferred_and_checked} -fxmp-optimize")
add_dependencies(check-random xmpcc)
