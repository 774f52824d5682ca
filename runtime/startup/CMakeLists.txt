target_sources(xmprt PRIVATE Lifetime.cpp Process.cpp)

# What is linked into each program; see base/Startup.h.
add_library(xmprt_startup STATIC OpenMp.c SerialProgram.c WrapCalls.c WrapInit.c WrapMain.c
                                WrapWaits.c)
set_target_properties(xmprt_startup PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PENUMBRA_LIB_DIR}")
target_link_libraries(xmprt_startup PUBLIC xmprt)
target_compile_options(xmprt_startup PRIVATE -fno-lto)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS WrapWaits.c)
file(STRINGS WrapWaits.c waits REGEX "^[A-Z_]+\\(MPI_")
list(TRANSFORM waits REPLACE "^[A-Z_]+\\(([A-Za-z_]+).*" "--wrap=\\1")
list(JOIN waits "," waits)

# For xmpcc's link line, after the user's objects.
set(PENUMBRA_LINK_FLAGS
    -Wl,--wrap=free,--wrap=MPI_Init,--wrap=MPI_Init_thread,--undefined=xmprt_offer_threads
    -Wl,--wrap=MPI_Finalize -Wl,${waits}
    # The linker also wraps the calls inside libxmprt.
    -Wl,--undefined=__wrap_MPI_Init_thread,--undefined=__wrap_MPI_Barrier
    -lxmprt_startup -lxmprt
    CACHE INTERNAL "For every link")
# main may be in an archive, where nothing else asks for it once it is wrapped.
set(PENUMBRA_PROGRAM_LINK_FLAGS -Wl,--wrap=main,--undefined=main
    CACHE INTERNAL "For executables")
# A library stays loaded, since the runtime points into it.
set(PENUMBRA_SHARED_LINK_FLAGS -Wl,-z,nodelete CACHE INTERNAL "For shared libraries")
set(PENUMBRA_RUNTIME_TARGETS xmprt xmprt_startup CACHE INTERNAL "What xmpcc needs built")
