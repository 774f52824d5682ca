# Writes lib/penumbra/runtime.json, which tells xmpcc how to build against this runtime.

# Debian's mpicc leads, through a link that the administrator can switch, to one MPI's wrapper. Go
# as far as the name stays mpicc*: Open MPI's last link is to a program that acts on its name.
function(penumbra_pin_mpicc path result)
  set(pinned "${path}")
  while(IS_SYMLINK "${path}")
    cmake_path(GET path PARENT_PATH folder)
    file(READ_SYMLINK "${path}" path)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${folder}")
    if(path MATCHES "/mpicc[^/]*$")
      set(pinned "${path}")
    endif()
  endwhile()
  set(${result} "${pinned}" PARENT_SCOPE)
endfunction()

# The remaining arguments as JSON strings, with commas between.
function(penumbra_json_strings result)
  list(TRANSFORM ARGN REPLACE "([\\\"])" "\\\\\\1")
  list(TRANSFORM ARGN REPLACE ".+" "\"\\0\"")
  list(JOIN ARGN ", " text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

penumbra_pin_mpicc("${MPI_C_COMPILER}" PENUMBRA_MPICC)
block()
  get_target_property(mpi_include_dirs MPI::MPI_C INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER mpi_include_dirs EXCLUDE REGEX "-NOTFOUND$")
  penumbra_json_strings(mpicc "${PENUMBRA_MPICC}")
  penumbra_json_strings(mpi_include_dirs ${mpi_include_dirs})
  penumbra_json_strings(link_flags ${PENUMBRA_LINK_FLAGS} ${PENUMBRA_SANITIZER_FLAGS})
  penumbra_json_strings(program_link_flags ${PENUMBRA_PROGRAM_LINK_FLAGS})
  penumbra_json_strings(shared_link_flags ${PENUMBRA_SHARED_LINK_FLAGS})
  configure_file("${CMAKE_CURRENT_LIST_DIR}/runtime.json.in"
                 "${PENUMBRA_LIB_DIR}/penumbra/runtime.json" @ONLY)
endblock()
