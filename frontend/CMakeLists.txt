# Not every distribution gives ANTLR's runtime a CMake package.
find_path(PENUMBRA_ANTLR_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(PENUMBRA_ANTLR_LIBRARY antlr4-runtime REQUIRED)
find_package(LLVM 19.1 CONFIG REQUIRED)

set(PENUMBRA_ANTLR_JAR "" CACHE FILEPATH
    "ANTLR's complete jar, where the system's antlr4 does not match its C++ runtime")
if(PENUMBRA_ANTLR_JAR)
  find_package(Java COMPONENTS Runtime REQUIRED)
  set(antlr "${Java_JAVA_EXECUTABLE}" -jar "${PENUMBRA_ANTLR_JAR}")
else()
  find_program(PENUMBRA_ANTLR antlr4 REQUIRED)
  set(antlr "${PENUMBRA_ANTLR}")
endif()

# The grammar is named by a relative path, which keeps the checkout's out of the generated files.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/XmpParser.cpp" "${generated}/XmpParser.h"
  COMMAND ${antlr} -Dlanguage=Cpp -Werror -no-listener -package penumbra::frontend::grammar
          -o "${generated}" Xmp.g4
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS Xmp.g4
  COMMENT "Generating the parser of directives"
  VERBATIM)
set_source_files_properties("${generated}/XmpParser.cpp" PROPERTIES COMPILE_OPTIONS -w)

add_library(penumbra_frontend STATIC
  Alignment.cpp
  Mistakes.cpp
  Parse.cpp
  ReadConstructs.cpp
  ReadDeclarations.cpp
  ReadOperands.cpp
  Rules.cpp
  "${generated}/XmpParser.cpp")
target_include_directories(penumbra_frontend PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(penumbra_frontend SYSTEM PRIVATE
  "${generated}" "${PENUMBRA_ANTLR_INCLUDE_DIR}" ${LLVM_INCLUDE_DIRS})
target_link_libraries(penumbra_frontend PRIVATE "${PENUMBRA_ANTLR_LIBRARY}" fmt::fmt LLVM)
