target_sources(xmprt PRIVATE
  Control.cpp
  Deadlock.cpp
  Failure.cpp
  Host.cpp
  NodeSet.cpp
  Progress.cpp
  Runtime.cpp
  Settings.cpp
  Threads.cpp
  World.cpp)
