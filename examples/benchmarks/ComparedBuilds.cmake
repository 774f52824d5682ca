# The builds of the examples that only benchmarks need. None is part of `all`: examples/benchmark
# builds those that it is about to run, and the target benchmark-programs has them all.
# runner/applications.py lists the same suffixes.
add_custom_target(benchmark-programs)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH examples)
file(GLOB support CONFIGURE_DEPENDS "${examples}/support/*.h")

# All that an expert would ask of gcc, short of reordering sums.
set(native_flags -O3 -march=native -ffp-contract=fast -fno-math-errno -fno-trapping-math
                 -fopenmp-simd "$<$<C_COMPILER_ID:GNU>:${PENUMBRA_GCC_OPTIMIZATION_FLAGS}>")

function(penumbra_add_on_demand name)
  add_custom_target(${name}_program DEPENDS ${ARGN})
  add_dependencies(benchmark-programs ${name}_program)
endfunction()

# penumbra_add_baseline(NAME SOURCES ... [FLAGS ...] [LINK ...]) builds with the C compiler.
function(penumbra_add_baseline name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;LINK")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_compile_options(${name} PRIVATE ${native_flags} ${arg_FLAGS} -Wno-unknown-pragmas
                                         -Wno-unused-parameter)
  target_link_libraries(${name} PRIVATE ${arg_FLAGS} ${arg_LINK} twin m)
  penumbra_add_on_demand(${name} ${name})
endfunction()

# The same for a program without MPI, whose calloc then gives huge pages and staggered arrays.
function(penumbra_add_tuned_baseline name)
  penumbra_add_baseline(${name} ${ARGN} SOURCES "${examples}/twin/tuned_calloc.c"
                        LINK -Wl,--wrap=calloc,--wrap=free)
endfunction()

# penumbra_add_contender(NAME SOURCES ... FLAGS ...) builds with xmpcc and no flags but these. The
# sources include the headers.
function(penumbra_add_contender name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(c_files ${arg_SOURCES})
  list(FILTER c_files INCLUDE REGEX "\\.c$")
  add_custom_command(
    OUTPUT "${program}"
    COMMAND xmpcc "--cc=${CMAKE_C_COMPILER}" ${arg_FLAGS} ${c_files} -lm -o "${program}"
    DEPENDS xmpcc ${arg_SOURCES} ${PENUMBRA_RUNTIME_TARGETS}
    COMMENT "Building XcalableMP program ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
  penumbra_add_on_demand(${name} "${program}")
endfunction()

# Sets VARIABLE to the files of the example in the folder NAME, whose main is in NAME${SUFFIX}.c.
function(penumbra_list_sources variable name suffix)
  file(GLOB sources CONFIGURE_DEPENDS "${examples}/${name}/*.[ch]")
  list(FILTER sources EXCLUDE REGEX "/${name}(_[a-z]+)?\\.c$")
  set(${variable} "${examples}/${name}/${name}${suffix}.c" ${sources} ${support} PARENT_SCOPE)
endfunction()

# NAME_SUFFIX, with the flags ARGN, from a copy of the example without the directives that match.
function(penumbra_add_stripped_contender name suffix pattern)
  penumbra_list_sources(sources ${name} "")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/StripDirectives.cmake")
  set(copies "")
  foreach(source IN LISTS sources)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${examples}" OUTPUT_VARIABLE copy)
    set(copy "${CMAKE_CURRENT_BINARY_DIR}/sources/${name}_${suffix}/${copy}")
    add_custom_command(
      OUTPUT "${copy}"
      COMMAND "${CMAKE_COMMAND}" "-DFROM=${source}" "-DTO=${copy}" "-DPATTERN=(${pattern})" -P "${script}"
      DEPENDS "${source}" "${script}"
      VERBATIM)
    list(APPEND copies "${copy}")
  endforeach()
  penumbra_add_contender(${name}_${suffix} SOURCES ${copies} FLAGS ${ARGN})
endfunction()

# For the example with directives in the folder NAME. ARGN are flags that those need.
function(penumbra_add_compared_builds name)
  penumbra_list_sources(sources ${name} "")
  penumbra_add_contender(${name}_O2 SOURCES ${sources} FLAGS -O2 ${ARGN})
  penumbra_add_contender(${name}_unoptimized SOURCES ${sources} FLAGS -O2 -fno-xmp-optimize ${ARGN})
  penumbra_add_stripped_contender(${name} parallelized "[a-z]" -O2 -fxmp-parallelize)
  penumbra_add_tuned_baseline(${name}_native_omp SOURCES ${sources} FLAGS -fopenmp)
  if(EXISTS "${examples}/${name}/${name}_mpi.c")
    penumbra_list_sources(sources ${name} _mpi)
    penumbra_add_baseline(${name}_native_mpi SOURCES ${sources})
  endif()
endfunction()

# For a program in plain C, whose files are ARGN.
function(penumbra_add_plain_compared_builds name)
  penumbra_add_contender(${name}_native_parallelized SOURCES ${ARGN} ${support}
                         FLAGS -O3 -march=native -fxmp-parallelize)
  penumbra_add_tuned_baseline(${name}_native SOURCES ${ARGN})
  penumbra_add_tuned_baseline(${name}_fast_math SOURCES ${ARGN} FLAGS -ffast-math)
endfunction()
