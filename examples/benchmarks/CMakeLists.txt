set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

penumbra_add_plain_library(race race.c)
target_link_libraries(race PUBLIC twin)

penumbra_add_plain_library(shape_baselines shapes/bare_exchange.c shapes/mpi_exchange.c shapes/ring.c)
target_link_libraries(shape_baselines PUBLIC race)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc)
endif()
if(PETSC_FOUND)
  target_sources(shape_baselines PRIVATE shapes/petsc_exchange.c)
  target_compile_definitions(shape_baselines PRIVATE WITH_PETSC)
  target_link_libraries(shape_baselines PRIVATE PkgConfig::PETSC)
endif()
penumbra_add_xmp_program(shapes shapes/shapes.c LIBRARIES shape_baselines race twin ${PETSC_LDFLAGS})

penumbra_add_plain_library(coarray_baselines coarrays/operations.c)
target_link_libraries(coarray_baselines PUBLIC race)
penumbra_add_xmp_program(coarrays coarrays/coarrays.c LIBRARIES coarray_baselines race twin)

penumbra_add_xmp_program(reduction reduction.c LIBRARIES race twin)
# Whether so short a loop straddles a cache line of code would otherwise decide the race.
penumbra_add_xmp_program(cyclic cyclic.c LIBRARIES race twin)

penumbra_add_plain_library(alltoall alltoall.c squares.c)
target_link_libraries(alltoall PUBLIC twin)
penumbra_add_xmp_program(transpose transpose.c LIBRARIES alltoall race twin)

add_executable(planning planning.cpp)
target_link_libraries(planning PRIVATE race xmprt)

# Static arrays need their size at compile time. runner/benchmarks.py has the same list.
foreach(size IN ITEMS 16 32 64 128 192)
  penumbra_add_xmp_program(heat3d_${size} heat3d.c FLAGS -DN=${size})
  penumbra_add_plain_program(heat3d_${size}_mpi heat3d_mpi.c FLAGS -DN=${size} LIBRARIES twin)
endforeach()
foreach(size IN ITEMS 16 64 192)
  penumbra_add_xmp_program(heat3d_${size}_optimized heat3d.c FLAGS -DN=${size} -fxmp-optimize)
endforeach()
