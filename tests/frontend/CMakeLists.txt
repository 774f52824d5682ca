add_executable(frontend_tests ParseTest.cpp Describe.cpp)
target_link_libraries(frontend_tests PRIVATE penumbra_frontend GTest::gtest_main)
add_test(NAME frontend COMMAND frontend_tests)
