cudasan_unit_test(cudasan-host-tests
  SOURCES
    AllocationMapTest.cpp
    BlasModelTest.cpp
    UninitTrackerTest.cpp
    DeviceStackTest.cpp
    DiagnosisTest.cpp
    EvaluatorTest.cpp
    FootprintTest.cpp
    GraphModelTest.cpp
    LaunchLogTest.cpp
    LaunchTallyTest.cpp
    LibraryHeadersTest.cpp
    LinearSystemTest.cpp
    MarkAllocatorTest.cpp
    ObserverTest.cpp
    OptionsTest.cpp
    ProofTest.cpp
    ProofPropertyTest.cpp
    RegionMapTest.cpp
    ReportTextTest.cpp
    PollersTest.cpp
    ResultCheckTest.cpp
    SanitizerTest.cpp
    ShadowTableTest.cpp
    StackTraceTest.cpp
    StreamClocksTest.cpp
    SuppressionsTest.cpp
    TensorMapTest.cpp
    TextureTrackerTest.cpp
    TypedValuePrinterTest.cpp
  LIBRARIES cudasan-host)
set_source_files_properties(LibraryHeadersTest.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_CUDA_PATH="${CUDASAN_CUDA_PATH}")
