cudasan_add_passes(dialect
  DeviceSide.cpp
  HostSide.cpp
  Managed.cpp
  Unrolling.cpp)
