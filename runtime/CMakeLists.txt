# libxmprt. Each folder adds its sources with target_sources.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS C GLOBAL)
find_package(nlohmann_json CONFIG REQUIRED GLOBAL)

add_library(xmprt SHARED)
set_target_properties(xmprt PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PENUMBRA_LIB_DIR}"
                                       INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(xmprt PUBLIC "${PROJECT_SOURCE_DIR}" include)
target_compile_definitions(xmprt PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(xmprt PUBLIC MPI::MPI_C fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
# Calls within the library are direct.
target_compile_options(xmprt PRIVATE -fno-semantic-interposition -fno-plt)
target_link_options(xmprt PRIVATE LINKER:-Bsymbolic-functions)
# Parsing these is a third of a file's build, and of its lint.
set(PENUMBRA_COMMON_HEADERS
    <algorithm> <chrono> <cmath> <functional> <map> <memory> <optional> <string> <unordered_map>
    <vector> <fmt/core.h> <mpi.h> CACHE INTERNAL "Precompiled for the runtime and its tests")
penumbra_precompile(xmprt ${PENUMBRA_COMMON_HEADERS})

# A folder includes only those before it in this list; the test runtime_layers checks it.
set(PENUMBRA_RUNTIME_LAYERS
    base mapping plan copy memory transport onesided arrays report device collectives tune exchange
    reflect gmove coarray tiling safety check transform io library outside serial rims startup netcdf
    CACHE INTERNAL "The folders of the runtime, from the bottom up")
foreach(folder IN LISTS PENUMBRA_RUNTIME_LAYERS)
  add_subdirectory(${folder})
endforeach()

file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/include"
     include/*.h)
foreach(header IN LISTS public_headers)
  configure_file("include/${header}" "${PENUMBRA_INCLUDE_DIR}/${header}" COPYONLY)
endforeach()
