# The device runtime's headers, compiled for the host.
cudasan_unit_test(cudasan-device-tests
  SOURCES MarksTest.cpp VerdictTest.cpp
  LIBRARIES cudasan-host)
