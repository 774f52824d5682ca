# For scripts/lint. clang-tidy supplies the libraries when it loads this.
add_library(tidy_plugin MODULE EXCLUDE_FROM_ALL SkipSystemHeaders.cpp)
target_include_directories(tidy_plugin SYSTEM PRIVATE
  $<TARGET_PROPERTY:penumbra_translator,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
