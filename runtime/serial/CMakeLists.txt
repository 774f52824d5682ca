target_sources(xmprt PRIVATE
  Access.cpp Allocation.cpp Calls.cpp Division.cpp Footprint.cpp Heap.cpp InspectFlow.cpp
  InspectValues.cpp Memory.cpp Messages.cpp Objects.cpp Owners.cpp Pipeline.cpp PlainCode.cpp Results.cpp Rows.cpp
  Serial.cpp Value.cpp)
