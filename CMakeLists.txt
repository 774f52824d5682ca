cmake_minimum_required(VERSION 3.25)
project(Penumbra VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "An XcalableMP/C compiler")

option(PENUMBRA_COMPILER "Build xmpcc; off builds the runtime alone" ON)
option(PENUMBRA_TESTS "Build the tests" ON)
option(PENUMBRA_EXAMPLES "Build the examples" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(BuildSettings)

add_subdirectory(runtime)
include(DescribeRuntime)
if(PENUMBRA_COMPILER)
  add_subdirectory(frontend)
  add_subdirectory(translator)
  if(PENUMBRA_EXAMPLES)
    add_subdirectory(examples)
  endif()
endif()
if(PENUMBRA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
