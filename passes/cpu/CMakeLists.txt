cudasan_add_passes(cpu
  Arithmetic.cpp
  Bridge.cpp
  CpuDevice.cpp
  DebugInfo.cpp
  LowerCalls.cpp
  LowerPtx.cpp
  ModuleTable.cpp
  Retarget.cpp
  SharedMemory.cpp
  ptx/Conversion.cpp
  ptx/Integer.cpp
  ptx/Memory.cpp
  ptx/Operation.cpp
  ptx/Real.cpp
  ptx/Threads.cpp)

set(BRIDGE_BITCODE ${PROJECT_BINARY_DIR}/runtime/bridge.bc)
add_dependencies(cudasan-passes-cpu cudasan-bitcode)
set_source_files_properties(Bridge.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_BRIDGE_BITCODE="${BRIDGE_BITCODE}"
  OBJECT_DEPENDS ${BRIDGE_BITCODE})
