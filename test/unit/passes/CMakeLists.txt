cudasan_unit_test(cudasan-passes-tests
  SOURCES ParserTest.cpp
  LIBRARIES cudasan-passes LLVM)
