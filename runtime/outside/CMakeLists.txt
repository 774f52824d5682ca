target_sources(xmprt PRIVATE
  Files.cpp
  Folders.cpp
  Imports.cpp
  Machine.cpp
  Outside.cpp
  Path.cpp
  Refusals.cpp
  SharedCall.cpp
  Streams.cpp
  Terminal.cpp)
target_link_libraries(xmprt PRIVATE ${CMAKE_DL_LIBS})

# A serial program may have a `connect` or a `double time` of its own. The linker would export
# those, and MPI would then call them. This version script keeps them local, but for an allocator.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libc.so.6 OUTPUT_VARIABLE c_library
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${c_library}" OUTPUT_VARIABLE names
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TWi] [a-z][a-z0-9_]*" names "${names}")
list(FILTER names EXCLUDE REGEX "alloc|memalign| c?free$")
list(REMOVE_DUPLICATES names)
# As patterns, since a linker may reject a plain name that the program does not define.
list(TRANSFORM names REPLACE "^ . (.*)(.)$" "  \\1[\\2]")
list(JOIN names ";\n" names)
file(CONFIGURE OUTPUT "${PENUMBRA_LIB_DIR}/penumbra/serial-program.map"
     CONTENT "{ local:\n  MPI_*;\n@names@;\n};\n" @ONLY)
