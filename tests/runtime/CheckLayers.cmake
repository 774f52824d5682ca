# Fails if a folder of RUNTIME includes one that comes after it in LAYERS.
cmake_minimum_required(VERSION 3.25)

file(GLOB_RECURSE sources RELATIVE "${RUNTIME}" "${RUNTIME}/*.h" "${RUNTIME}/*.c" "${RUNTIME}/*.cpp")
if(NOT sources)
  message(FATAL_ERROR "${RUNTIME} has no sources")
endif()
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" folder "${source}")
  list(FIND LAYERS "${folder}" own_layer) # -1 for include/, which may use no folder
  file(STRINGS "${RUNTIME}/${source}" includes REGEX "^ *# *include *[\"<](runtime|\\.\\.)/[^/]+/")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^[^/]*/([^/]+).*" "\\1" used "${line}")
    list(FIND LAYERS "${used}" used_layer)
    if(used_layer EQUAL -1 OR used_layer GREATER own_layer)
      message(SEND_ERROR "runtime/${source}: ${folder}/ may not include ${used}/: ${line}")
    endif()
  endforeach()
endforeach()
