include(ExamplePrograms.cmake)

penumbra_add_plain_library(twin twin/face.c twin/halo.c twin/host.c twin/memory.c twin/messages.c
                           twin/reducer.c twin/shared_halo.c twin/tile.c)
target_link_libraries(twin PUBLIC MPI::MPI_C)
penumbra_add_plain_library(hydro_deck hydro/deck.c)

penumbra_add_xmp_program(heat heat/heat.c)
penumbra_add_plain_program(heat_serial heat/heat.c)
penumbra_add_application(jacobi)
penumbra_add_application(heat3d)
penumbra_add_xmp_program(heat3d_checked heat3d/heat3d.c FLAGS -fxmp-check)
penumbra_add_application(acoustic)
penumbra_add_application(climate)
penumbra_add_xmp_program(climate_checked climate/climate.c FLAGS -fxmp-check)
penumbra_add_application(himeno)
penumbra_add_application(hydro LIBRARIES hydro_deck)
penumbra_add_xmp_program(hydro_checked hydro/hydro.c FLAGS -fxmp-check LIBRARIES hydro_deck)
penumbra_add_application(shallow XMP_FLAGS -fxmp-auto-reflect)
# No flag turns the default checks off, so these builds define their calls away to measure them.
set(no_checks "-Dxmprt_begin_nest(...)=0" "-Dxmprt_stored(site,array,dimension,index)=(index)"
              -Wno-unused-value)
penumbra_add_xmp_program(heat3d_unchecked heat3d/heat3d.c FLAGS ${no_checks})
penumbra_add_xmp_program(climate_unchecked climate/climate.c FLAGS ${no_checks})
penumbra_add_xmp_program(hydro_unchecked hydro/hydro.c FLAGS ${no_checks} LIBRARIES hydro_deck)
penumbra_add_device_builds(climate)
penumbra_add_device_builds(hydro LIBRARIES hydro_deck)

# Plain C, for -fxmp-parallelize. patterns/ has a Makefile of its own.
set(solvers conjugate_gradients gauss_seidel multigrid)
foreach(name IN LISTS solvers)
  penumbra_add_plain_program(${name}_serial solvers/${name}.c)
  penumbra_add_xmp_program(${name} solvers/${name}.c FLAGS -fxmp-parallelize)
endforeach()

# The local view. These have no serial build.
foreach(threads IN ITEMS "" _omp)
  string(REPLACE "_omp" "-fopenmp" openmp "${threads}")
  set(flags FLAGS -Wno-unknown-pragmas ${openmp})
  penumbra_add_xmp_program(shift${threads} shift/shift.c ${flags})
  penumbra_add_plain_program(shift_mpi${threads} shift/shift_mpi.c ${flags} LIBRARIES twin)
  penumbra_add_xmp_program(himeno_coarray${threads} himeno/himeno_coarray.c ${flags} LIBRARIES twin)
endforeach()
penumbra_add_xmp_program(dht dht/dht.c)

add_subdirectory(benchmarks)
