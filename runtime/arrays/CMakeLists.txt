target_sources(xmprt PRIVATE
  Array.cpp
  ArrayStorage.cpp
  Binding.cpp
  Nodes.cpp
  Reference.cpp
  Template.cpp)
