cudasan_unit_test(cudasan-passes-tests
  SOURCES ParserTest.cpp PipelineTest.cpp
  LIBRARIES cudasan-passes LLVM)
