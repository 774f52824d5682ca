# The Debian package keeps out of /usr/include, where libxmp-dev has an unrelated xmp.h.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/penumbra)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/LinkIntoUsr.cmake")
set(CPACK_PACKAGE_CONTACT "The Penumbra developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "xmpcc turns C with XcalableMP directives into MPI programs, with tuned halo exchange.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no binary shows: the programs that xmpcc runs, the headers that its Clang reads, and the BLAS
# that xmp_matmul loads by its unversioned name.
if(PENUMBRA_MPICC MATCHES "mpich")
  set(mpi_packages "libmpich-dev, mpich")
else()
  set(mpi_packages "libopenmpi-dev, openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gcc, libc6-dev, libclang-common-19-dev, libopenblas-dev, ${mpi_packages}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-19, libomp-19-dev, python3-mpi4py, python3-numpy")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
