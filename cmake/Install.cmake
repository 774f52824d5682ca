# The installed tree, which may be moved as a whole: xmpcc and PenumbraConfig.cmake find the rest
# from their own paths. That is why its folders have fixed names.
install(TARGETS ${PENUMBRA_RUNTIME_TARGETS} DESTINATION lib)
install(DIRECTORY "${PENUMBRA_INCLUDE_DIR}/" DESTINATION include)
install(FILES "${PENUMBRA_LIB_DIR}/penumbra/runtime.json"
              "${PENUMBRA_LIB_DIR}/penumbra/serial-program.map" DESTINATION lib/penumbra)
if(NOT TARGET xmpcc)
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_dir "${PENUMBRA_LIB_DIR}/cmake/Penumbra")
configure_file(cmake/PenumbraConfig.cmake "${package_dir}/PenumbraConfig.cmake" COPYONLY)
write_basic_package_version_file("${package_dir}/PenumbraConfigVersion.cmake"
                                 COMPATIBILITY SameMinorVersion)
install(TARGETS xmpcc DESTINATION bin)
install(DIRECTORY "${package_dir}" DESTINATION lib/cmake)
install(DIRECTORY python/xmp DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)
install(FILES docs/xmpcc.1 DESTINATION share/man/man1)
install(DIRECTORY docs/ DESTINATION share/doc/penumbra PATTERN "*.1" EXCLUDE)

include(DebianPackage)
