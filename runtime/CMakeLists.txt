# Compiles SOURCE to LLVM bitcode, which the plugin embeds.
function(cudasan_add_bitcode OUTPUT SOURCE)
  add_custom_command(OUTPUT ${OUTPUT}
    COMMAND ${CUDASAN_CLANG} -std=c++17 -O2 -fno-exceptions -fno-rtti
      ${CUDASAN_WARNINGS} -I${PROJECT_SOURCE_DIR} ${ARGN}
      -MD -MF ${OUTPUT}.d -c -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/${SOURCE}
      -o ${OUTPUT}
    DEPENDS ${SOURCE}
    DEPFILE ${OUTPUT}.d
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

set(DEVICE_FLAGS --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx80
  -ffreestanding -Wno-unknown-cuda-version)
cudasan_add_bitcode(${CUDASAN_DEVICE_BITCODE} device/Runtime.cpp ${DEVICE_FLAGS})
cudasan_add_bitcode(${CUDASAN_THREAD_BITCODE} device/thread/Runtime.cpp
  ${DEVICE_FLAGS} -fconvergent-functions)
cudasan_add_bitcode(${CUDASAN_SHIM_BITCODE} shim/Stubs.cpp
  -fPIC -fvisibility-inlines-hidden -isystem ${CUDASAN_CUDA_PATH}/include)
set(CUDASAN_BRIDGE_BITCODE ${CMAKE_CURRENT_BINARY_DIR}/bridge.bc)
cudasan_add_bitcode(${CUDASAN_BRIDGE_BITCODE} shim/CpuBridge.cpp
  -fPIC -I${CMAKE_CURRENT_BINARY_DIR}/cpu/api)
add_custom_target(cudasan-bitcode DEPENDS
  ${CUDASAN_DEVICE_BITCODE} ${CUDASAN_THREAD_BITCODE} ${CUDASAN_SHIM_BITCODE}
  ${CUDASAN_BRIDGE_BITCODE})

# The kernel that libcudasan.so embeds, with PTX for newer GPUs.
set(MARK_KERNEL ${CMAKE_CURRENT_BINARY_DIR}/marks)
cudasan_add_bitcode(${MARK_KERNEL}.bc device/MarkKernel.cpp ${DEVICE_FLAGS})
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

add_library(cudasan-wrap STATIC shim/AsanStart.cpp shim/Wrap.cpp)
add_library(cudasan-plain STATIC shim/Plain.cpp)
# Only programs may link this object.
set_source_files_properties(shim/AsanStart.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(Stubs wrap plain)
  set_target_properties(cudasan-${Stubs} PROPERTIES
    OUTPUT_NAME cudasan_${Stubs}
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
    VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(cudasan-${Stubs} PRIVATE -fno-exceptions)
  target_link_libraries(cudasan-${Stubs} PRIVATE cudasan_cuda_headers)
endforeach()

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

# `cudasan run` links it too.
add_library(cudasan-kernel-pattern STATIC common/KernelPattern.cpp)
set_target_properties(cudasan-kernel-pattern PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Everything but the entry points, so that unit tests can link it.
add_library(cudasan-host STATIC
  host/memory/AllocationMap.cpp
  host/diagnosis/Arguments.cpp
  host/tally/BlockTally.cpp
  host/uninit/UninitTracker.cpp
  host/uninit/UninitCopies.cpp
  host/diagnosis/Crossings.cpp
  host/debug/Debugger.cpp
  host/device/Device.cpp
  host/device/DeviceStack.cpp
  host/diagnosis/Diagnosis.cpp
  host/debug/Dumps.cpp
  host/memory/ForeignMemory.cpp
  host/tally/GraphKernels.cpp
  host/device/HeapShadow.cpp
  host/tally/KernelFaults.cpp
  host/device/LaunchLog.cpp
  host/tally/LaunchTally.cpp
  host/support/LogPath.cpp
  host/uninit/MarkAllocator.cpp
  host/uninit/MarkStore.cpp
  host/support/Options.cpp
  host/support/Output.cpp
  host/tally/PendingLaunches.cpp
  host/pools/Permissions.cpp
  host/device/Pollers.cpp
  host/memory/StreamOrderedAllocator.cpp
  host/support/ProcessFile.cpp
  host/pools/UserPools.cpp
  host/support/NvtxRanges.cpp
  host/pools/RegionLayers.cpp
  host/pools/RegionMap.cpp
  host/memory/AllocationRegistry.cpp
  host/report/ReportFilter.cpp
  host/report/ReportText.cpp
  host/report/Reporter.cpp
  host/core/Sanitizer.cpp
  host/core/SanitizerDumps.cpp
  host/core/SanitizerMemory.cpp
  host/core/SanitizerOutcomes.cpp
  host/core/SanitizerStreams.cpp
  host/support/SavedRun.cpp
  host/device/ShadowTable.cpp
  host/pools/SpanTable.cpp
  host/support/StackTrace.cpp
  host/events/StreamClocks.cpp
  host/streams/StreamOrder.cpp
  host/report/Suppressions.cpp
  host/debug/UserTool.cpp
  host/uninit/UnusedMemory.cpp
  host/uninit/UnwrittenBytes.cpp
  host/report/TypedValuePrinter.cpp
  host/direct/DirectKernel.cpp
  host/direct/Evaluator.cpp
  host/direct/LinearSystem.cpp
  host/direct/Proof.cpp)
# <cxxabi.h> brings in another namespace abi.
set_source_files_properties(host/support/StackTrace.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
target_include_directories(cudasan-host SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace)
target_link_libraries(cudasan-host
  PUBLIC cudasan_cuda_headers
  PRIVATE cudasan-kernel-pattern ${BACKTRACE_LIBRARY}
    nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_library(cudasan-runtime SHARED
  host/intercept/cudart/ApiErrors.cpp
  host/backend/ChooseBackend.cpp
  host/intercept/api/Describe.cpp
  host/backend/GpuBackend.cpp
  host/intercept/Attach.cpp
  host/intercept/nvtx/Nvtx.cpp
  host/intercept/nvtx/PoolCalls.cpp
  host/process/Process.cpp
  ${MARK_KERNEL}.fatbin)
set_source_files_properties(host/backend/GpuBackend.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_MARK_KERNEL="${MARK_KERNEL}.fatbin"
  OBJECT_DEPENDS ${MARK_KERNEL}.fatbin)
# NVTX brings in the C++ overloads of CUDA's calls, which the hooks cannot name.
set_source_files_properties(host/intercept/nvtx/PoolCalls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(cudasan-runtime PROPERTIES OUTPUT_NAME cudasan)
set_target_properties(cudasan-host cudasan-runtime PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(cudasan-runtime PRIVATE cudasan-host)
# It has a thread of its own, so it must never be unloaded.
target_link_options(cudasan-runtime PRIVATE
  LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL)

add_subdirectory(cpu)
