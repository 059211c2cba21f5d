# The kernel that libcudasan.so embeds, with PTX for newer GPUs.
set(MARK_KERNEL ${CMAKE_CURRENT_BINARY_DIR}/marks)
cudasan_add_bitcode(${MARK_KERNEL}.bc ../device/MarkKernel.cpp ${DEVICE_FLAGS})
foreach(Sm 75 80 90 100 120)
  list(APPEND ASSEMBLE_MARK_KERNEL COMMAND ${CUDASAN_CUDA_PATH}/bin/ptxas
    -arch=sm_${Sm} ${MARK_KERNEL}.ptx -o ${MARK_KERNEL}.${Sm}.cubin)
  list(APPEND MARK_KERNEL_IMAGES
    --image3=kind=elf,sm=${Sm},file=${MARK_KERNEL}.${Sm}.cubin)
endforeach()
add_custom_command(OUTPUT ${MARK_KERNEL}.fatbin
  COMMAND ${CUDASAN_CLANG} ${DEVICE_FLAGS} -O2 -S ${MARK_KERNEL}.bc
    -o ${MARK_KERNEL}.ptx
  ${ASSEMBLE_MARK_KERNEL}
  COMMAND ${CUDASAN_CUDA_PATH}/bin/fatbinary -64 --create ${MARK_KERNEL}.fatbin
    ${MARK_KERNEL_IMAGES} --image3=kind=ptx,sm=75,file=${MARK_KERNEL}.ptx
  DEPENDS ${MARK_KERNEL}.bc
  VERBATIM)

# GCC ships libbacktrace in its private directories.
execute_process(COMMAND gcc -print-file-name=libbacktrace.a
  OUTPUT_VARIABLE BACKTRACE_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${BACKTRACE_LIBRARY}")
  message(FATAL_ERROR "libbacktrace.a was not found. Install GCC.")
endif()
cmake_path(REPLACE_FILENAME BACKTRACE_LIBRARY include/backtrace.h
  OUTPUT_VARIABLE BACKTRACE_HEADER)
# A copy, since that directory also holds headers that only GCC can compile.
configure_file(${BACKTRACE_HEADER} libbacktrace/backtrace.h COPYONLY)

find_package(nlohmann_json 3 REQUIRED)

# Everything but the entry points and the GPU, so that unit tests can link it.
add_library(cudasan-host STATIC
  core/Components.cpp
  core/CopyChecker.cpp
  core/FaultHandler.cpp
  core/Launcher.cpp
  core/MemoryTracker.cpp
  core/Synchronizer.cpp
  core/Teardown.cpp
  debug/Debugger.cpp
  debug/Dumps.cpp
  debug/UserTool.cpp
  device/Device.cpp
  device/DeviceLimits.cpp
  device/DeviceShadow.cpp
  device/DeviceStack.cpp
  device/FaultMailbox.cpp
  device/HeapShadow.cpp
  device/KernelCache.cpp
  device/LaunchLog.cpp
  device/Pollers.cpp
  device/ShadowTable.cpp
  diagnosis/Arguments.cpp
  diagnosis/Crossings.cpp
  diagnosis/Diagnosis.cpp
  direct/DirectKernel.cpp
  direct/DirectLauncher.cpp
  direct/Evaluator.cpp
  direct/LinearSystem.cpp
  direct/Proof.cpp
  events/Observer.cpp
  events/StreamClocks.cpp
  leaks/LeakChecker.cpp
  memory/AllocationMap.cpp
  memory/AllocationRegistry.cpp
  memory/ForeignMemory.cpp
  memory/ShiftedPointers.cpp
  memory/StreamOrderedAllocator.cpp
  pools/DeviceRegions.cpp
  pools/Permissions.cpp
  pools/RegionLayers.cpp
  pools/RegionMap.cpp
  pools/SpanTable.cpp
  pools/UserPools.cpp
  report/ReportFilter.cpp
  report/ReportText.cpp
  report/Reporter.cpp
  report/SavedReport.cpp
  report/Suppressions.cpp
  report/TypedValuePrinter.cpp
  streams/StreamOrder.cpp
  support/LoadedLibraries.cpp
  support/LogPath.cpp
  support/NvtxRanges.cpp
  support/Options.cpp
  support/Output.cpp
  support/ProcessFile.cpp
  support/SavedRun.cpp
  support/StackTrace.cpp
  tally/GraphKernels.cpp
  tally/KernelFaults.cpp
  tally/LaunchTally.cpp
  tally/LaunchTracker.cpp
  tally/PendingLaunches.cpp
  tally/RunSummary.cpp
  thread/ThreadChecks.cpp
  uninit/MarkAllocator.cpp
  uninit/MarkStore.cpp
  uninit/UninitCopies.cpp
  uninit/UninitTracker.cpp
  uninit/UnusedMemory.cpp
  uninit/UnwrittenBytes.cpp)
# <cxxabi.h> brings in another namespace abi.
set_source_files_properties(support/StackTrace.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cudasan-host SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace)
target_link_libraries(cudasan-host
  PUBLIC cudasan_cuda_headers nlohmann_json::nlohmann_json
  PRIVATE cudasan-kernel-pattern ${BACKTRACE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

add_library(cudasan-runtime SHARED
  backend/ChooseBackend.cpp
  backend/GpuBackend.cpp
  backend/GpuDirectCopy.cpp
  backend/GpuContext.cpp
  intercept/Attach.cpp
  intercept/api/ArrayDump.cpp
  intercept/api/Describe.cpp
  intercept/api/PoolBlocks.cpp
  intercept/api/WrittenRanges.cpp
  intercept/cudart/Allocations.cpp
  intercept/cudart/ApiErrors.cpp
  intercept/cudart/Copies.cpp
  intercept/cudart/Devices.cpp
  intercept/cudart/GraphExecs.cpp
  intercept/cudart/Graphs.cpp
  intercept/cudart/Hints.cpp
  intercept/cudart/Hook.cpp
  intercept/cudart/Launches.cpp
  intercept/cudart/Preloads.cpp
  intercept/cudart/Streams.cpp
  intercept/nvtx/Nvtx.cpp
  intercept/nvtx/PoolCalls.cpp
  process/Process.cpp
  ${MARK_KERNEL}.fatbin)
set_source_files_properties(backend/GpuContext.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_MARK_KERNEL="${MARK_KERNEL}.fatbin"
  OBJECT_DEPENDS ${MARK_KERNEL}.fatbin)
# NVTX brings in the C++ overloads of CUDA's calls, which the hooks cannot name.
set_source_files_properties(intercept/nvtx/PoolCalls.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(cudasan-runtime PROPERTIES OUTPUT_NAME cudasan)
set_target_properties(cudasan-host cudasan-runtime PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Nothing refers to an observer that registers itself, so the linker must be told
# to keep it.
target_link_libraries(cudasan-runtime PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,cudasan-host>)
# It has a thread of its own, so it must never be unloaded.
target_link_options(cudasan-runtime PRIVATE
  LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
