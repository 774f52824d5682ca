target_sources(xmprt PRIVATE
  Environment.cpp
  NodeSet.cpp)
