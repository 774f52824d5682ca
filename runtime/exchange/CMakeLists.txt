target_sources(xmprt PRIVATE
  Candidates.cpp
  Choice.cpp
  Copier.cpp
  Executor.cpp
  Pipelining.cpp
  Schedule.cpp
  Traffic.cpp
  methods/ChannelExchanges.cpp
  methods/Datatype.cpp
  methods/Neighbor.cpp
  methods/Pack.cpp
  methods/Rdma.cpp
  methods/Registry.cpp
  methods/Shared.cpp)
