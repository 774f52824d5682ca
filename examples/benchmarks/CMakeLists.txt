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
# The runtime picks its own vector code, so the program needs no more than the base instructions.
penumbra_add_xmp_program(sums sums.c LIBRARIES race twin FLAGS -fxmp-sums=exact
                         $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64>)

penumbra_add_plain_library(alltoall alltoall.c squares.c)
target_link_libraries(alltoall PUBLIC twin)
penumbra_add_xmp_program(transpose transpose.c LIBRARIES alltoall race twin)

add_executable(planning planning.cpp)
target_link_libraries(planning PRIVATE race xmprt)

include(ComparedBuilds.cmake)
foreach(name IN ITEMS acoustic climate heat3d himeno hydro jacobi)
  penumbra_add_compared_builds(${name})
endforeach()
penumbra_add_compared_builds(shallow -fxmp-auto-reflect)
penumbra_add_stripped_contender(jacobi inferred "shadow|reflect" -O2 -fxmp-auto-reflect)
foreach(name IN LISTS solvers)
  penumbra_add_plain_compared_builds(${name} "${examples}/solvers/${name}.c"
                                     "${examples}/solvers/poisson.h")
endforeach()
foreach(name IN ITEMS heapsort jacobi_to_file)
  penumbra_add_plain_compared_builds(${name} "${CMAKE_CURRENT_SOURCE_DIR}/${name}.c")
endforeach()
penumbra_add_baseline(bandwidth SOURCES bandwidth.c FLAGS -fopenmp)
