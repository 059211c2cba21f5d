target_sources(cudasan-plugin PRIVATE
  Arithmetic.cpp
  Bridge.cpp
  CpuDevice.cpp
  DebugInfo.cpp
  LowerCalls.cpp
  ModuleTable.cpp
  Retarget.cpp
  SharedMemory.cpp)

set(BRIDGE_BITCODE ${PROJECT_BINARY_DIR}/runtime/bridge.bc)
set_source_files_properties(Bridge.cpp TARGET_DIRECTORY cudasan-plugin PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_BRIDGE_BITCODE="${BRIDGE_BITCODE}"
  OBJECT_DEPENDS ${BRIDGE_BITCODE})
