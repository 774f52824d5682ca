target_sources(xmprt PRIVATE Gmove.cpp Mover.cpp RemoteAccess.cpp RemoteDevice.cpp StagedPlan.cpp)
