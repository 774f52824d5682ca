target_sources(xmprt PRIVATE
  Array.cpp
  ArrayStorage.cpp
  Binding.cpp
  Control.cpp
  Environment.cpp
  Failure.cpp
  Lifetime.cpp
  Nodes.cpp
  NodeSet.cpp
  NodeShape.cpp
  Progress.cpp
  Reference.cpp
  Template.cpp
  Threads.cpp
  Trace.cpp
  World.cpp)
