target_sources(cudasan-plugin PRIVATE
  DeviceSide.cpp
  HostSide.cpp
  Managed.cpp)
