cudasan_unit_test(cudasan-runtime-tests
  SOURCES
    AllocationMapTest.cpp
    ContentsTest.cpp
    DiagnosisTest.cpp
    LaunchLogTest.cpp
    MarkAllocatorTest.cpp
    MarksTest.cpp
    OptionsTest.cpp
    RegionMapTest.cpp
    ReportTextTest.cpp
    SanitizerTest.cpp
    ShadowTableTest.cpp
    StreamClocksTest.cpp
    SuppressionsTest.cpp
    ValuesTest.cpp
    VerdictTest.cpp
  LIBRARIES cudasan-host)
