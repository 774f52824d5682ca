if(PENUMBRA_SANITIZE) # no other sanitizer goes with ThreadSanitizer
  return()
endif()
add_compile_options(-fsanitize=thread -g1)
add_link_options(-fsanitize=thread)

add_library(memory_order_cases OBJECT MemoryOrderTest.cpp)
target_link_libraries(memory_order_cases PUBLIC runtime_test_support)

# add_memory_order_program(NAME FLAG...), with its own build of the transport
function(add_memory_order_program name)
  set(transport "${PROJECT_SOURCE_DIR}/runtime/transport")
  add_executable(${name} "${transport}/Channel.cpp" "${transport}/SharedSlots.cpp")
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # linted with the runtime
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE memory_order_cases runtime_mpi_test_main)
endfunction()

# Open MPI's own threads and locks are not under test.
set(options TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1:detect_deadlocks=0)

add_memory_order_program(memory_order)
penumbra_add_mpi_run(memory_order memory_order 1 ENVIRONMENT ${options})

# With either order weakened, each case must find a race.
foreach(order IN ITEMS acquire release)
  set(program memory_order_without_${order})
  string(TOUPPER "__atomic_${order}" macro)
  add_memory_order_program(${program} -U${macro} -D${macro}=__ATOMIC_RELAXED)
  foreach(case IN ITEMS PayloadInTheLineOfItsStamp PayloadInLinesOfItsOwn StreamedPayload)
    penumbra_add_mpi_run(${program}.${case} ${program} 1 ENVIRONMENT ${options}
                         ARGUMENTS --gtest_filter=*.${case})
    set_tests_properties(${program}.${case} PROPERTIES
                         PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*exchangeMessages")
  endforeach()
endforeach()
