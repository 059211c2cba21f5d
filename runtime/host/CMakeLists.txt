# The kernels that libcudasan.so embeds, with PTX for newer GPUs.
set(TASK_KERNELS ${CMAKE_CURRENT_BINARY_DIR}/tasks)
cudasan_add_bitcode(${TASK_KERNELS}.bc ../device/TaskKernels.cpp ${DEVICE_FLAGS})
foreach(Sm 75 80 90 100 120)
  list(APPEND ASSEMBLE_TASK_KERNELS COMMAND ${CUDASAN_CUDA_PROGRAMS}/ptxas
    -arch=sm_${Sm} ${TASK_KERNELS}.ptx -o ${TASK_KERNELS}.${Sm}.cubin)
  list(APPEND TASK_KERNELS_IMAGES
    --image3=kind=elf,sm=${Sm},file=${TASK_KERNELS}.${Sm}.cubin)
endforeach()
add_custom_command(OUTPUT ${TASK_KERNELS}.fatbin
  COMMAND ${CUDASAN_CLANG} ${DEVICE_FLAGS} -O2 -S ${TASK_KERNELS}.bc
    -o ${TASK_KERNELS}.ptx
  ${ASSEMBLE_TASK_KERNELS}
  COMMAND ${CUDASAN_CUDA_PROGRAMS}/fatbinary -64 --create ${TASK_KERNELS}.fatbin
    ${TASK_KERNELS_IMAGES} --image3=kind=ptx,sm=75,file=${TASK_KERNELS}.ptx
  DEPENDS ${TASK_KERNELS}.bc
  VERBATIM)

# Debian's GCC ships libbacktrace by itself. Conda's has only the copy within
# libstdc++, whose names have a prefix.
execute_process(COMMAND gcc -print-libgcc-file-name
  OUTPUT_VARIABLE GccLibrary OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET GccLibrary PARENT_PATH GccLibraries)
find_library(BACKTRACE_LIBRARY NAMES libbacktrace.a libstdc++exp.a NO_CACHE
  HINTS ${GccLibraries})
if(NOT BACKTRACE_LIBRARY)
  message(FATAL_ERROR "libbacktrace.a was not found. Install GCC.")
elseif(BACKTRACE_LIBRARY MATCHES "exp[.]a$")
  set(BACKTRACE_PREFIX __glibcxx_)
endif()

find_package(nlohmann_json 3 REQUIRED)

# Everything but the entry points and the GPU, so that unit tests can link it.
add_library(cudasan-host STATIC
  calls/Blas.cpp
  calls/BlasLt.cpp
  calls/BlasOperands.cpp
  calls/Call.cpp
  calls/Fft.cpp
  calls/HostBuffers.cpp
  calls/HostShadow.cpp
  calls/Nccl.cpp
  calls/Rand.cpp
  calls/TensorMapProbes.cpp
  calls/TextureTracker.cpp
  core/Components.cpp
  core/CopyChecker.cpp
  core/FaultHandler.cpp
  core/LaunchView.cpp
  core/Launcher.cpp
  core/MappingTracker.cpp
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
  direct/DirectNodes.cpp
  direct/Evaluator.cpp
  direct/LinearSystem.cpp
  direct/Premises.cpp
  direct/Proof.cpp
  events/Observer.cpp
  events/StreamClocks.cpp
  jit/CheckedCubins.cpp
  jit/Images.cpp
  leaks/LeakChecker.cpp
  memory/AllocationMap.cpp
  memory/AllocationRegistry.cpp
  memory/ForeignMemory.cpp
  memory/ShiftedPointers.cpp
  memory/StreamOrderedAllocator.cpp
  pools/DeviceViews.cpp
  pools/NodeStore.cpp
  pools/Permissions.cpp
  pools/PoolReports.cpp
  pools/PoolViews.cpp
  pools/RegionLayers.cpp
  pools/RegionMap.cpp
  pools/SpanTree.cpp
  pools/Tensors.cpp
  pools/UserPools.cpp
  races/Footprint.cpp
  races/GraphModel.cpp
  races/Graphs.cpp
  races/History.cpp
  races/HostAccesses.cpp
  races/HostMemory.cpp
  races/KernelTraces.cpp
  races/RaceReports.cpp
  races/StreamRaces.cpp
  report/ReportFilter.cpp
  report/ReportText.cpp
  report/Reporter.cpp
  report/SavedReport.cpp
  report/Suppressions.cpp
  report/TypedValuePrinter.cpp
  streams/StreamOrder.cpp
  support/CTestAncestor.cpp
  support/Interpose.cpp
  support/LoadedLibraries.cpp
  support/LogPath.cpp
  support/NvtxRanges.cpp
  support/Options.cpp
  support/Output.cpp
  support/ProcessFile.cpp
  support/PythonFrames.cpp
  support/SavedRun.cpp
  support/StackTrace.cpp
  support/Symbolize.cpp
  tally/GraphKernels.cpp
  tally/KernelFaults.cpp
  tally/LaunchTally.cpp
  tally/LaunchTracker.cpp
  tally/PendingLaunches.cpp
  tally/RunSummary.cpp
  thread/ThreadChecks.cpp
  uninit/MarkAllocator.cpp
  uninit/MarkScanner.cpp
  uninit/MarkStore.cpp
  uninit/TensorPoison.cpp
  uninit/UninitCopies.cpp
  uninit/UninitTracker.cpp
  uninit/UnmarkedWriters.cpp
  uninit/UnusedMemory.cpp
  uninit/UnwrittenBytes.cpp
  uninit/UnwrittenOperands.cpp)
# <cxxabi.h> brings in another namespace abi.
set_source_files_properties(support/Symbolize.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(cudasan-host PRIVATE
  CUDASAN_BACKTRACE_PREFIX="${BACKTRACE_PREFIX}")
target_link_libraries(cudasan-host
  PUBLIC cudasan_cuda_headers nlohmann_json::nlohmann_json
  PRIVATE cudasan-kernel-pattern ${BACKTRACE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

add_library(cudasan-runtime SHARED
  backend/ChooseBackend.cpp
  backend/GpuBackend.cpp
  backend/GpuContext.cpp
  backend/GpuKernelCopy.cpp
  backend/GpuNodes.cpp
  backend/GpuTasks.cpp
  intercept/Attach.cpp
  intercept/api/ArrayDump.cpp
  intercept/api/Describe.cpp
  intercept/api/PoolBlocks.cpp
  intercept/api/WrittenRanges.cpp
  intercept/compilers/Compilers.cpp
  intercept/compilers/JitLink.cpp
  intercept/compilers/Nvrtc.cpp
  intercept/cudart/Allocations.cpp
  intercept/cudart/ApiErrors.cpp
  intercept/cudart/Copies.cpp
  intercept/cudart/Devices.cpp
  intercept/cudart/GraphExecs.cpp
  intercept/cudart/Graphs.cpp
  intercept/cudart/Hints.cpp
  intercept/cudart/Hook.cpp
  intercept/cudart/Launches.cpp
  intercept/cudart/Streams.cpp
  intercept/driver/Contexts.cpp
  intercept/driver/Cuda12.cpp
  intercept/driver/Kernels.cpp
  intercept/driver/Loads.cpp
  intercept/driver/Mappings.cpp
  intercept/driver/Memory.cpp
  intercept/driver/NodeLists.cpp
  intercept/driver/Nodes.cpp
  intercept/driver/Order.cpp
  intercept/driver/TensorMaps.cpp
  intercept/driver/Textures.cpp
  intercept/driver/Transfers.cpp
  intercept/driver/Wrappers.cpp
  intercept/frameworks/CuPy.cpp
  intercept/frameworks/Frameworks.cpp
  intercept/frameworks/PyTorch.cpp
  intercept/libraries/Libraries.cpp
  intercept/nvtx/Nvtx.cpp
  intercept/nvtx/PoolCalls.cpp
  process/Process.cpp
  ${TASK_KERNELS}.fatbin)
set_source_files_properties(backend/GpuTasks.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_TASK_KERNELS="${TASK_KERNELS}"
  OBJECT_DEPENDS ${TASK_KERNELS}.fatbin)
set(CUPY_HOOK ${CMAKE_CURRENT_LIST_DIR}/intercept/frameworks/cupy_hook.py)
set_source_files_properties(intercept/frameworks/CuPy.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_CUPY_HOOK="${CUPY_HOOK}" OBJECT_DEPENDS ${CUPY_HOOK})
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
