target_sources(xmprt PRIVATE
  AddressSpace.cpp
  Arena.cpp
  FreeRanges.cpp
  Segment.cpp
  SharedMemory.cpp
  Snapshot.cpp
  Storage.cpp)
