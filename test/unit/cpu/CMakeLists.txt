cudasan_unit_test(cudasan-simt-tests SOURCES GridTest.cpp LIBRARIES cudasan-simt)
