cudasan_unit_test(cudasan-ptx-tests
  SOURCES ParserTest.cpp
  LIBRARIES cudasan-ptx-parser)
