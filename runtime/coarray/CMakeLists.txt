target_sources(xmprt PRIVATE Access.cpp Images.cpp Locks.cpp Pages.cpp Posts.cpp Sync.cpp)
