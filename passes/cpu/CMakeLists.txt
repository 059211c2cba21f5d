target_sources(cudasan-plugin PRIVATE
  Arithmetic.cpp
  CpuDevice.cpp
  DebugInfo.cpp
  LowerCalls.cpp
  ModuleTable.cpp
  Retarget.cpp
  SharedMemory.cpp)
