target_sources(xmprt PRIVATE Directory.cpp LazyAccess.cpp MpiOneSided.cpp OneSided.cpp
                             OpenMpiSettings.cpp Striding.cpp)

# OpenSHMEM must come with the MPI, whose job it joins. Open MPI keeps the two libraries together.
option(PENUMBRA_SHMEM "Build the OpenSHMEM back end, if the MPI comes with OpenSHMEM" ON)
set(PENUMBRA_HAS_SHMEM OFF CACHE INTERNAL "Whether the OpenSHMEM back end is built")
if(PENUMBRA_SHMEM)
  list(GET MPI_C_LIBRARIES 0 mpi_library)
  cmake_path(GET mpi_library PARENT_PATH mpi_library_dir)
  find_path(PENUMBRA_SHMEM_INCLUDE_DIR shmem.h PATHS ${MPI_C_INCLUDE_DIRS} NO_DEFAULT_PATH)
  find_library(PENUMBRA_SHMEM_LIBRARY oshmem PATHS "${mpi_library_dir}" NO_DEFAULT_PATH)
  if(PENUMBRA_SHMEM_INCLUDE_DIR AND PENUMBRA_SHMEM_LIBRARY)
    set(PENUMBRA_HAS_SHMEM ON CACHE INTERNAL "Whether the OpenSHMEM back end is built")
    target_sources(xmprt PRIVATE ShmemOneSided.cpp)
    target_link_libraries(xmprt PRIVATE "${PENUMBRA_SHMEM_LIBRARY}")
    set_property(SOURCE OneSided.cpp TARGET_DIRECTORY xmprt
                 APPEND PROPERTY COMPILE_DEFINITIONS PENUMBRA_HAS_SHMEM)
  endif()
endif()
message(STATUS "OpenSHMEM back end: ${PENUMBRA_HAS_SHMEM}")
