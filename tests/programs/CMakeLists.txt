# Every FOLDER/NAME.c and FOLDER/NAME/main.c is the test programs/FOLDER/NAME; see run_case.py.
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.c */*/main.c)
if(NOT TARGET xmprt_netcdf)
  list(FILTER files EXCLUDE REGEX "^netcdf/")
endif()

# More of the runner's options, by folder.
set(core_options "--flags=-Wall -Wextra -Werror" --also-cc=clang-19
                 --methods datatype pack rdma shared neighbor)

foreach(file IN LISTS files)
  string(REGEX REPLACE "/main\\.c$" "" case "${file}")
  string(REGEX REPLACE "\\.c$" "" name "${case}")
  string(REGEX REPLACE "/.*" "" folder "${case}")
  add_test(NAME programs/${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run_case.py"
                   "${CMAKE_CURRENT_SOURCE_DIR}/${case}" "--xmpcc=${PENUMBRA_BIN_DIR}/xmpcc"
                   "--mpirun=${MPIEXEC_EXECUTABLE}" ${${folder}_options})
  set_property(TEST programs/${name} PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT})
endforeach()
