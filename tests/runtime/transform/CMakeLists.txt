target_sources(movement_test PRIVATE TransformTest.cpp)
