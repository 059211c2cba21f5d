cudasan_add_passes(support
  Annotations.cpp
  CallGraph.cpp
  Config.cpp
  EmbeddedBitcode.cpp
  HostSymbols.cpp
  Ignorelist.cpp
  LoopVersions.cpp
  RingCounters.cpp
  SourceLines.cpp)

target_compile_definitions(cudasan-passes-support PRIVATE
  CUDASAN_DEVICE_BITCODE="${CUDASAN_DEVICE_BITCODE}"
  CUDASAN_THREAD_BITCODE="${CUDASAN_THREAD_BITCODE}"
  CUDASAN_SHIM_BITCODE="${CUDASAN_SHIM_BITCODE}"
  CUDASAN_INTRINSICS_BITCODE="${CUDASAN_INTRINSICS_BITCODE}")
add_dependencies(cudasan-passes-support cudasan-bitcode cudasan-intrinsics)
# A unity file would drop these dependencies.
set_source_files_properties(EmbeddedBitcode.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS
  "${CUDASAN_DEVICE_BITCODE};${CUDASAN_THREAD_BITCODE};${CUDASAN_SHIM_BITCODE};${CUDASAN_INTRINSICS_BITCODE}")
