target_sources(movement_test PRIVATE GlobalIoTest.cpp SavingTest.cpp)
