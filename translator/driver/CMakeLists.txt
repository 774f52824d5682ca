# The pure half, which the tests link without Clang.
add_library(penumbra_driver STATIC CompilerFlags.cpp Options.cpp Plan.cpp)
target_include_directories(penumbra_driver PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(penumbra_driver SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(penumbra_driver PUBLIC LLVM)
list(JOIN PENUMBRA_GCC_OPTIMIZATION_FLAGS "\",\"" gcc_flags)
target_compile_definitions(penumbra_driver PRIVATE PENUMBRA_GCC_OPTIMIZATION_FLAGS="${gcc_flags}")

add_executable(xmpcc Cleanup.cpp Main.cpp Run.cpp Runtime.cpp)
set_target_properties(xmpcc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PENUMBRA_BIN_DIR}"
                                       INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(xmpcc PRIVATE PENUMBRA_VERSION="${PROJECT_VERSION}")
target_link_libraries(xmpcc PRIVATE penumbra_driver penumbra_translator)
add_dependencies(xmpcc ${PENUMBRA_RUNTIME_TARGETS})
