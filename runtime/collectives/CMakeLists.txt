target_sources(xmprt PRIVATE
  Async.cpp
  Blocking.cpp
  Communicators.cpp
  Directives.cpp
  ExactSum.cpp
  Kernels.cpp
  Messenger.cpp
  OnDevice.cpp
  Operand.cpp
  Sums.cpp)
# A fused multiply-add would make the complex product depend on the order of its operands.
set_source_files_properties(Kernels.cpp TARGET_DIRECTORY xmprt
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
