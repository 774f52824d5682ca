# Always declared, so that clang-tidy knows how to read it.
add_library(translate_fuzzer_objects OBJECT EXCLUDE_FROM_ALL TranslateFuzzer.cpp)
target_link_libraries(translate_fuzzer_objects PUBLIC penumbra_translator)

option(PENUMBRA_FUZZ "Instrument the translator for libFuzzer; needs Clang" OFF)
if(NOT PENUMBRA_FUZZ)
  return()
endif()
set(PENUMBRA_FUZZ_SECONDS 900 CACHE STRING "How long the target fuzz runs")

foreach(library IN ITEMS penumbra_frontend penumbra_translator)
  target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
  target_link_options(${library} INTERFACE -fsanitize=fuzzer-no-link)
endforeach()
add_executable(translate_fuzzer)
target_link_libraries(translate_fuzzer PRIVATE translate_fuzzer_objects)
target_link_options(translate_fuzzer PRIVATE -fsanitize=fuzzer)

# The corpus grows from run to run. Debian's Clang libraries do not unpoison their allocators.
add_custom_target(fuzz USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory corpus
  COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:quarantine_size_mb=8:malloc_context_size=0
          UBSAN_OPTIONS=halt_on_error=1 $<TARGET_FILE:translate_fuzzer>
          -max_total_time=${PENUMBRA_FUZZ_SECONDS} -max_len=4096 -timeout=20
          "-dict=${CMAKE_CURRENT_SOURCE_DIR}/xmp.dict" corpus "${PROJECT_SOURCE_DIR}/tests/programs")
