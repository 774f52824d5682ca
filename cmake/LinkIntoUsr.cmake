# Run by CPack on the staged Debian package: puts xmpcc, its man page and the Python module on the
# usual paths.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
foreach(file IN ITEMS bin/xmpcc share/man/man1/xmpcc.1 lib/python3/dist-packages/xmp)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${CPACK_TEMPORARY_DIRECTORY}/usr/${folder}")
  file(RELATIVE_PATH target "/usr/${folder}" "${CPACK_PACKAGING_INSTALL_PREFIX}/${file}")
  file(CREATE_LINK "${target}" "${CPACK_TEMPORARY_DIRECTORY}/usr/${file}" SYMBOLIC)
endforeach()
