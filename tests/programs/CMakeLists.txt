# Every FOLDER/NAME.c and FOLDER/NAME/main.c is the test programs/FOLDER/NAME; see run_case.py.
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.c */*/main.c)
if(NOT TARGET xmprt_netcdf)
  list(FILTER files EXCLUDE REGEX "^netcdf/")
endif()

# More of the runner's options, by folder.
set(core_options "--flags=-Wall -Wextra -Werror" --also-cc=clang-19
                 --methods datatype pack rdma shared neighbor)

set(sums_options "--flags=-Wall -Wextra -Wshadow -Werror")
set(sums/exact_forms_options --also-cc=clang-19)
set(serial_options "--flags=-Wall -Wextra -Wshadow -Wconversion -Werror")
set(serial/edge_cases_options --also-cc=clang-19)
set(safety_options "--flags=-Wall -Wextra -Werror -Wno-xmp-beyond-shadow")

# A case may have more of its own. Through the library, one host behaves as several do.
set(coarray_options "--flags=-Wall -Wextra -Wno-implicit-function-declaration -Werror"
                    --variants XMP_COARRAY_ACCESS=library)
set(coarray/whole_language_options "XMP_COARRAY_ACCESS=library XMP_COARRAY_STRIDING=runs"
    "XMP_COARRAY_ACCESS=library XMP_COARRAY_STRIDING=strided XMP_COARRAY_PUTS=eager")
set(system/coarrays_without_shared_memory_options --variants SEAL=1)
set(system/address_space_limit_options --variants XMP_REFLECT_OPTIONS=copy=direct)
if(PENUMBRA_HAS_SHMEM)
  set(system/fork_takes_a_snapshot_options --variants XMP_ONESIDED=shmem)
  list(APPEND core_options shmem)
  list(APPEND coarray_options XMP_ONESIDED=shmem)
  list(APPEND coarray/whole_language_options "XMP_ONESIDED=shmem UCX_TLS=self,tcp")
endif()

if(CMAKE_CROSSCOMPILING)
  set(cross_options "--emulator=${CMAKE_CROSSCOMPILING_EMULATOR}" "--serial-cc=${CMAKE_C_COMPILER}"
                    --also-cc=)
  # A case that names its compiler would be built for this host.
  foreach(file IN LISTS files)
    file(STRINGS "${file}" names_compiler REGEX "^// flags:.*--cc=")
    if(names_compiler)
      list(REMOVE_ITEM files "${file}")
    endif()
  endforeach()
endif()

foreach(file IN LISTS files)
  string(REGEX REPLACE "/main\\.c$" "" case "${file}")
  string(REGEX REPLACE "\\.c$" "" name "${case}")
  string(REGEX REPLACE "/.*" "" folder "${case}")
  add_test(NAME programs/${name}
           COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/run_case.py"
                   "${CMAKE_CURRENT_SOURCE_DIR}/${case}" "--xmpcc=${PENUMBRA_XMPCC}"
                   "--mpirun=${MPIEXEC_EXECUTABLE}" ${${folder}_options} ${${name}_options}
                   ${cross_options})
  set_property(TEST programs/${name} PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT})
endforeach()

if(NOT TARGET xmpcc)
  return()
endif()

# Outside CTest: the programs of a folder, run with these options of run_case.py.
function(add_folder_check name folder)
  file(GLOB cases CONFIGURE_DEPENDS ${folder}/*)
  foreach(case IN LISTS cases)
    list(APPEND runs
         COMMAND ${CMAKE_COMMAND} -E env ${PENUMBRA_MPI_TEST_ENVIRONMENT} "${Python3_EXECUTABLE}"
                 "${CMAKE_CURRENT_SOURCE_DIR}/run_case.py" "${case}"
                 "--xmpcc=${PENUMBRA_BIN_DIR}/xmpcc" ${ARGN})
  endforeach()
  add_custom_target(${name} ${runs} USES_TERMINAL VERBATIM)
  add_dependencies(${name} xmpcc)
endfunction()

set(on_two_hosts "--mpirun=${PROJECT_SOURCE_DIR}/scripts/mpirun-two-hosts")
set(on_mpich --mpirun=mpiexec.mpich "--flags=--runtime='${mpich_build}'")
add_folder_check(check-coarrays-two-hosts coarray ${on_two_hosts})
add_folder_check(check-coarrays-mpich coarray ${on_mpich} --variants XMP_COARRAY_ACCESS=library)
add_folder_check(check-serial-two-hosts serial ${on_two_hosts})
add_folder_check(check-serial-mpich serial ${on_mpich})
add_dependencies(check-coarrays-mpich mpich-runtime)
add_dependencies(check-serial-mpich mpich-runtime)
