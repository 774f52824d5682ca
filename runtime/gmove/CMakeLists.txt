target_sources(xmprt PRIVATE Gmove.cpp Mover.cpp RemoteDevice.cpp Routes.cpp StagedPlan.cpp)
