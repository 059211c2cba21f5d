cudasan_unit_test(cudasan-driver-tests
  SOURCES CTestLogTest.cpp MinCheckedTest.cpp NvccTest.cpp OptionsTest.cpp
    PlanTest.cpp RequestTest.cpp ShellEnvironmentTest.cpp
  LIBRARIES cudasan_commands cudasan_nvcc_driver cudasan_runs)
