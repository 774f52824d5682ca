target_sources(geometry_test PRIVATE CopyTest.cpp)
