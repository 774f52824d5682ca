target_sources(xmprt PRIVATE DistributedArray.cpp ElementAccess.cpp Indexed.cpp LocalProduct.cpp
                             Matrices.cpp Shuffle.cpp Sort.cpp)

# Loaded by the first xmp_matmul, and not linked.
find_library(PENUMBRA_BLAS_LIBRARY NAMES openblas REQUIRED
             DOC "A shared BLAS with 32-bit integers, for xmp_matmul")
set_source_files_properties(LocalProduct.cpp TARGET_DIRECTORY xmprt PROPERTIES
  COMPILE_DEFINITIONS "PENUMBRA_BLAS_LIBRARY=\"${PENUMBRA_BLAS_LIBRARY}\"")
target_link_libraries(xmprt PRIVATE ${CMAKE_DL_LIBS})
