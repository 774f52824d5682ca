# find_package(Penumbra) gives Penumbra_XMPCC, the path of xmpcc, and one function:
#
#   penumbra_enable_xmp(TARGET)
#
# It has xmpcc compile the target's C sources and link it, with the project's own compilers under
# mpicc. A program that links a static XMP library needs the call too.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Penumbra_FOUND FALSE)
  set(Penumbra_NOT_FOUND_MESSAGE "Penumbra needs CMake 3.21; with an older one, set CC=xmpcc")
  return()
endif()

get_filename_component(Penumbra_XMPCC "${CMAKE_CURRENT_LIST_DIR}/../../../bin/xmpcc" ABSOLUTE)
set_property(GLOBAL PROPERTY Penumbra_XMPCC "${Penumbra_XMPCC}")

function(penumbra_enable_xmp target)
  get_property(xmpcc GLOBAL PROPERTY Penumbra_XMPCC)
  # A launcher is followed by the compiler's path, which becomes the value of --cc.
  set_property(TARGET ${target} PROPERTY CXX_LINKER_LAUNCHER "${xmpcc}" --cc)
  if(NOT CMAKE_C_COMPILER MATCHES "(^|/)xmpcc$")
    set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER "${xmpcc}" --cc)
    set_property(TARGET ${target} PROPERTY C_LINKER_LAUNCHER "${xmpcc}" --cc)
  endif()
endfunction()
