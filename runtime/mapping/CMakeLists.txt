target_sources(xmprt PRIVATE Distribution.cpp Index.cpp Layout.cpp Ordinals.cpp Region.cpp Stripes.cpp)
