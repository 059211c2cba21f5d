add_library(cudasan-plugin MODULE
  Access.cpp
  AccessMarkers.cpp
  AccessNotes.cpp
  Address.cpp
  AddressTracer.cpp
  Annotations.cpp
  BlockFrequencies.cpp
  CallBoundary.cpp
  CheckPlan.cpp
  ChosenLocals.cpp
  ColdAddresses.cpp
  ColdArguments.cpp
  ColdSaves.cpp
  Conditions.cpp
  DescriptorTable.cpp
  DeviceHeap.cpp
  DeviceLink.cpp
  DeviceRuntime.cpp
  EmbeddedBitcode.cpp
  EmitChecks.cpp
  Fields.cpp
  Frames.cpp
  HiddenAccesses.cpp
  HostCalls.cpp
  HostShifts.cpp
  Ignorelist.cpp
  Instrument.cpp
  LoopGuards.cpp
  LoopIntervals.cpp
  MemberArrays.cpp
  Options.cpp
  PlainBuild.cpp
  Plugin.cpp
  PointerDifferences.cpp
  Prepare.cpp
  PrivateShared.cpp
  Provenance.cpp
  Recovery.cpp
  RegisterBudget.cpp
  Remarks.cpp
  Renewals.cpp
  Scopes.cpp
  SourceLines.cpp
  StackDepth.cpp
  StaticObject.cpp
  Stops.cpp
  TypeTables.cpp
  Waiting.cpp
  WideIndices.cpp)
set_target_properties(cudasan-plugin PROPERTIES
  PREFIX "" OUTPUT_NAME ${CUDASAN_PLUGIN_NAME} VISIBILITY_INLINES_HIDDEN ON)
# LLVM's symbols come from the Clang that loads the plugin.
target_link_libraries(cudasan-plugin PRIVATE cudasan_llvm_headers)
target_compile_options(cudasan-plugin PRIVATE -fno-exceptions)
target_compile_definitions(cudasan-plugin PRIVATE
  CUDASAN_VERSION="${PROJECT_VERSION}"
  CUDASAN_DEVICE_BITCODE="${CUDASAN_DEVICE_BITCODE}"
  CUDASAN_THREAD_BITCODE="${CUDASAN_THREAD_BITCODE}"
  CUDASAN_SHIM_BITCODE="${CUDASAN_SHIM_BITCODE}"
  CUDASAN_INTRINSICS_BITCODE="${CUDASAN_INTRINSICS_BITCODE}")

add_dependencies(cudasan-plugin cudasan-bitcode cudasan-intrinsics)
# A unity file would drop these dependencies.
set_source_files_properties(EmbeddedBitcode.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS
  "${CUDASAN_DEVICE_BITCODE};${CUDASAN_THREAD_BITCODE};${CUDASAN_SHIM_BITCODE};${CUDASAN_INTRINSICS_BITCODE}")

set_source_files_properties(HostCalls.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/runtime/cpu/api)

add_subdirectory(ptx)
add_subdirectory(cpu)
add_subdirectory(uninit)
add_subdirectory(dialect)
add_subdirectory(thread)
add_subdirectory(tool)
add_subdirectory(direct)
