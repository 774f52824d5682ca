# Language levels, warnings and the layout of the build tree, which mirrors an installed one.
option(PENUMBRA_WERROR "Treat warnings as errors" OFF)
set(PENUMBRA_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PENUMBRA_WERROR})
add_compile_options(-Wall -Wextra)
if(PENUMBRA_SANITIZE)
  set(PENUMBRA_SANITIZER_FLAGS -fsanitize=${PENUMBRA_SANITIZE})
  add_compile_options(${PENUMBRA_SANITIZER_FLAGS} -fno-omit-frame-pointer)
  add_link_options(${PENUMBRA_SANITIZER_FLAGS})
endif()

set(PENUMBRA_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(PENUMBRA_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(PENUMBRA_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")

# What xmpcc adds under gcc, which otherwise leaves loops with run-time bounds scalar at -O2.
set(PENUMBRA_GCC_OPTIMIZATION_FLAGS
    -fvect-cost-model=dynamic --param=vect-max-version-for-alias-checks=100 -falign-loops=32)

# Newer versions declare fmt::format in <fmt/core.h> only on request.
find_package(fmt CONFIG REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()

# penumbra_precompile(TARGET HEADER...), for system headers alone: scripts/lint skips what they hold.
function(penumbra_precompile target)
  list(TRANSFORM ARGN REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # A package upgrade backdates the system's headers, which Ninja overlooks and Clang would reject.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
