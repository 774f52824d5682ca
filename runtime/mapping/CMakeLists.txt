target_sources(xmprt PRIVATE
  Distribution.cpp
  Index.cpp
  Layout.cpp
  NodeShape.cpp
  Ordinals.cpp
  Region.cpp
  Stripes.cpp)
