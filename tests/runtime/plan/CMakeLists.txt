target_sources(geometry_test PRIVATE PlanTest.cpp)
