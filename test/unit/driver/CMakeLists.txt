cudasan_unit_test(cudasan-driver-tests
  SOURCES OptionsTest.cpp PlanTest.cpp RequestTest.cpp ShellEnvironmentTest.cpp
  LIBRARIES cudasan_driver)
