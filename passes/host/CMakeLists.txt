cudasan_add_passes(host
  DeviceLink.cpp
  HostCalls.cpp
  HostShifts.cpp)

target_include_directories(cudasan-passes-host PRIVATE
  ${PROJECT_BINARY_DIR}/runtime/cpu/api)
