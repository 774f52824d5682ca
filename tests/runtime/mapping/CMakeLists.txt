add_library(random_mapping STATIC RandomMapping.cpp)
target_link_libraries(random_mapping PUBLIC xmprt)

# The planner and the copy engine add their suites to this program.
penumbra_add_runtime_test(geometry_test LayoutTest.cpp)
target_link_libraries(geometry_test PRIVATE random_mapping)
