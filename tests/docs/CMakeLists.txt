add_test(NAME docs/links COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_links.py"
                                 "${PROJECT_SOURCE_DIR}")

set(pages README docs/accelerators docs/array-procedures docs/coarrays docs/finding-bugs
          docs/global-io docs/language docs/library docs/optimizing docs/porting docs/report)
if(TARGET xmprt_netcdf)
  list(APPEND pages docs/netcdf)
endif()
foreach(page IN LISTS pages)
  cmake_path(GET page FILENAME name)
  add_test(NAME docs/${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run_page.py"
                   "${PROJECT_SOURCE_DIR}/${page}.md" "${PENUMBRA_BIN_DIR}" "${MPIEXEC_EXECUTABLE}")
  set_property(TEST docs/${name} PROPERTY ENVIRONMENT ${PENUMBRA_MPI_TEST_ENVIRONMENT}
                                                      OMP_WAIT_POLICY=passive)
endforeach()
