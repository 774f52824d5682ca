target_sources(geometry_test PRIVATE TilingTest.cpp)
