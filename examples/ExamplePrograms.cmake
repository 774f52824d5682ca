# Builds the examples into build/examples. XcalableMP programs, their MPI twins and their serial
# builds all get one C compiler and one set of flags, so that only the parallel code differs.

# None of these changes a result. Without contraction, results are the same bits in every build;
# without errno and traps, loops with a square root or a choice vectorise.
set(PENUMBRA_EXAMPLE_FLAGS "-O2 -march=native" CACHE STRING "Optimisation flags of the examples")
separate_arguments(example_flags UNIX_COMMAND "${PENUMBRA_EXAMPLE_FLAGS}")
list(APPEND example_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd)

set(PENUMBRA_DEVICE_FLAGS
    "--cc=clang-19 -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu -Wno-pass-failed"
    CACHE STRING "What builds the examples for a device; empty leaves those builds out")
separate_arguments(device_flags UNIX_COMMAND "${PENUMBRA_DEVICE_FLAGS}")

set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

function(penumbra_use_example_flags target)
  target_compile_options(${target} PRIVATE ${example_flags} -Wno-unknown-pragmas
                         "$<$<C_COMPILER_ID:GNU>:${PENUMBRA_GCC_OPTIMIZATION_FLAGS}>")
  target_link_libraries(${target} PRIVATE m)
endfunction()

function(penumbra_add_plain_library name)
  add_library(${name} STATIC ${ARGN})
  penumbra_use_example_flags(${name})
endfunction()

# penumbra_add_plain_program(NAME SOURCE [FLAGS ...] [LIBRARIES ...]) ignores XMP directives.
function(penumbra_add_plain_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;LIBRARIES")
  add_executable(${name} ${source})
  penumbra_use_example_flags(${name})
  target_compile_options(${name} PRIVATE ${arg_FLAGS})
  target_link_options(${name} PRIVATE ${arg_FLAGS})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

# penumbra_add_xmp_program(NAME SOURCE [EXCLUDE_FROM_ALL] [FLAGS ...] [LIBRARIES ...]) builds with
# xmpcc, as the target NAME_program. LIBRARIES are static library targets and linker arguments, in
# link order.
function(penumbra_add_xmp_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "EXCLUDE_FROM_ALL" "" "FLAGS;LIBRARIES")
  cmake_path(ABSOLUTE_PATH source)
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}")
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
  set(xmpcc xmpcc "--cc=${CMAKE_C_COMPILER}" ${example_flags} ${arg_FLAGS})
  set(archives "")
  set(libraries "")
  foreach(library IN LISTS arg_LIBRARIES)
    if(TARGET ${library})
      list(APPEND archives ${library})
      set(library "$<TARGET_FILE:${library}>")
    endif()
    list(APPEND libraries "${library}")
  endforeach()

  add_custom_command(
    OUTPUT "${object}"
    COMMAND ${xmpcc} -Wall -Wextra $<$<BOOL:${PENUMBRA_WERROR}>:-Werror>
            -MD -MF "${object}.d" -c "${source}" -o "${object}"
    DEPENDS xmpcc "${source}"
    DEPFILE "${object}.d"
    COMMENT "Building XcalableMP object ${name}.o"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_command(
    OUTPUT "${program}"
    COMMAND ${xmpcc} "${object}" ${libraries} -o "${program}"
    DEPENDS "${object}" ${archives} ${PENUMBRA_RUNTIME_TARGETS}
    COMMENT "Linking XcalableMP program ${name}"
    VERBATIM)
  if(arg_EXCLUDE_FROM_ALL)
    add_custom_target(${name}_program DEPENDS "${program}")
  else()
    add_custom_target(${name}_program ALL DEPENDS "${program}")
  endif()
endfunction()

# NAME and NAME_serial from NAME/NAME.c, and NAME_mpi from NAME/NAME_mpi.c if there is one. With _omp
# added, each but the serial one has OpenMP threads. XMP_FLAGS are for all that xmpcc builds.
function(penumbra_add_application name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;XMP_FLAGS")
  set(annotated ${name}/${name}.c LIBRARIES ${arg_LIBRARIES})
  set(twin ${name}/${name}_mpi.c LIBRARIES ${arg_LIBRARIES} twin)
  # Some parameters are used by directives alone.
  penumbra_add_plain_program(${name}_serial ${annotated} FLAGS -Wno-unused-parameter)
  penumbra_add_xmp_program(${name} ${annotated} FLAGS ${arg_XMP_FLAGS})
  penumbra_add_xmp_program(${name}_omp ${annotated} FLAGS ${arg_XMP_FLAGS} -fopenmp)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${name}/${name}_mpi.c")
    penumbra_add_plain_program(${name}_mpi ${twin})
    penumbra_add_plain_program(${name}_mpi_omp ${twin} FLAGS -fopenmp)
  endif()
endfunction()

# Links for NVIDIA what there may be no GPU to run. It needs gcc-12-offload-nvptx.
add_custom_target(check-nvidia)

# NAME_device from NAME/NAME.c, and for check-nvidia NAME_nvidia_openacc and NAME_nvidia_openmp.
function(penumbra_add_device_builds name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  if(device_flags)
    penumbra_add_xmp_program(${name}_device ${name}/${name}.c FLAGS -DON_DEVICE ${device_flags}
                             LIBRARIES ${arg_LIBRARIES})
  endif()
  foreach(model IN ITEMS openacc openmp)
    penumbra_add_xmp_program(${name}_nvidia_${model} ${name}/${name}.c EXCLUDE_FROM_ALL
      FLAGS --cc=gcc-12 -DON_DEVICE -f${model} -foffload=nvptx-none
            -foffload-options=nvptx-none=-misa=sm_80
      LIBRARIES ${arg_LIBRARIES} -no-pie -foffload-options=nvptx-none=-latomic)
    add_dependencies(check-nvidia ${name}_nvidia_${model}_program)
  endforeach()
endfunction()
