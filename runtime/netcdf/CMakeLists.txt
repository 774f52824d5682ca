# libxmprt_netcdf: a library of its own, so that only the programs that call it load PnetCDF.
option(PENUMBRA_NETCDF "Offer xmp_netcdf.h if PnetCDF is found" ON)

# The names of MPI's C library that the given libraries have (SONAME) or ask for (NEEDED).
function(penumbra_mpi_sonames result field)
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p ${ARGN} OUTPUT_VARIABLE headers ERROR_QUIET)
  string(REGEX MATCHALL "${field} +libmpi(ch)?\\.so[.0-9]*" names "${headers}")
  list(TRANSFORM names REPLACE "^${field} +" "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

set(XMP_HAS_NETCDF OFF)
if(PENUMBRA_NETCDF)
  find_path(PENUMBRA_PNETCDF_INCLUDE_DIR pnetcdf.h)
  find_library(PENUMBRA_PNETCDF_LIBRARY pnetcdf)
  penumbra_mpi_sonames(its_mpi NEEDED "${PENUMBRA_PNETCDF_LIBRARY}")
  penumbra_mpi_sonames(our_mpi SONAME ${MPI_C_LIBRARIES})
  if(NOT PENUMBRA_PNETCDF_INCLUDE_DIR OR NOT PENUMBRA_PNETCDF_LIBRARY)
    message(NOTICE "Building without xmp_netcdf.h: PnetCDF (libpnetcdf-dev) was not found")
  elseif(its_mpi AND our_mpi AND NOT its_mpi IN_LIST our_mpi)
    message(NOTICE "Building without xmp_netcdf.h: ${PENUMBRA_PNETCDF_LIBRARY} was built for "
                   "another MPI (${its_mpi}, not ${our_mpi})")
  else()
    set(XMP_HAS_NETCDF ON)
  endif()
endif()
configure_file(xmp_config.h.in "${PENUMBRA_INCLUDE_DIR}/xmp_config.h")
if(NOT XMP_HAS_NETCDF)
  return()
endif()

add_library(xmprt_netcdf SHARED Dataset.cpp Encoding.cpp Netcdf.cpp Transfer.cpp)
set_target_properties(xmprt_netcdf PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PENUMBRA_LIB_DIR}"
                      INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(xmprt_netcdf PUBLIC "${PENUMBRA_INCLUDE_DIR}")
target_include_directories(xmprt_netcdf SYSTEM PRIVATE "${PENUMBRA_PNETCDF_INCLUDE_DIR}")
target_link_libraries(xmprt_netcdf PUBLIC xmprt PRIVATE "${PENUMBRA_PNETCDF_LIBRARY}")
# The runtime keeps a pointer to the list of open files.
target_link_options(xmprt_netcdf PRIVATE LINKER:-z,nodelete)

set_property(CACHE PENUMBRA_LINK_FLAGS APPEND PROPERTY VALUE
             -Wl,--push-state,--as-needed -lxmprt_netcdf -Wl,--pop-state)
set_property(CACHE PENUMBRA_RUNTIME_TARGETS APPEND PROPERTY VALUE xmprt_netcdf)
