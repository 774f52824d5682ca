add_executable(driver_tests PlanTest.cpp)
target_link_libraries(driver_tests PRIVATE penumbra_driver GTest::gtest_main)
add_test(NAME driver/plan COMMAND driver_tests)

foreach(suite IN ITEMS back_end command_line installing report serial_programs)
  add_test(NAME driver/${suite}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py")
  set_property(TEST driver/${suite} PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT}
               "PENUMBRA_BUILD=${PROJECT_BINARY_DIR}" "MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
