add_executable(translator_tests AffineTest.cpp DecisionsTest.cpp DiagnosticsTest.cpp GeneratedCodeTest.cpp
               SerialNestsTest.cpp StaleShadowsTest.cpp SumsTest.cpp WarningsTest.cpp)
target_link_libraries(translator_tests PRIVATE penumbra_translator GTest::gtest_main)
add_test(NAME translator COMMAND translator_tests)
