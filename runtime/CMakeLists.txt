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
add_library(cudasan-kernel-pattern STATIC host/KernelPattern.cpp)
set_target_properties(cudasan-kernel-pattern PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Everything but the entry points, so that unit tests can link it.
add_library(cudasan-host STATIC
  host/AllocationMap.cpp
  host/Arguments.cpp
  host/BlockTally.cpp
  host/Contents.cpp
  host/ContentsCopies.cpp
  host/Crossings.cpp
  host/Debugger.cpp
  host/Device.cpp
  host/DeviceStack.cpp
  host/Diagnosis.cpp
  host/Dumps.cpp
  host/ForeignMemory.cpp
  host/GraphKernels.cpp
  host/HeapShadow.cpp
  host/KernelFaults.cpp
  host/LaunchLog.cpp
  host/LaunchTally.cpp
  host/LogPath.cpp
  host/MarkAllocator.cpp
  host/MarkStore.cpp
  host/Options.cpp
  host/Output.cpp
  host/PendingLaunches.cpp
  host/Permissions.cpp
  host/Pollers.cpp
  host/Pools.cpp
  host/ProcessFile.cpp
  host/ProgramPools.cpp
  host/Ranges.cpp
  host/RegionLayers.cpp
  host/RegionMap.cpp
  host/Registry.cpp
  host/ReportFilter.cpp
  host/ReportText.cpp
  host/Reporter.cpp
  host/Sanitizer.cpp
  host/SanitizerDumps.cpp
  host/SanitizerMemory.cpp
  host/SanitizerOutcomes.cpp
  host/SanitizerStreams.cpp
  host/SavedRun.cpp
  host/ShadowTable.cpp
  host/SpanTable.cpp
  host/StackTrace.cpp
  host/StreamClocks.cpp
  host/StreamOrder.cpp
  host/Suppressions.cpp
  host/Tools.cpp
  host/UnusedMemory.cpp
  host/UnwrittenBytes.cpp
  host/Values.cpp
  host/direct/DirectKernel.cpp
  host/direct/Evaluator.cpp
  host/direct/LinearSystem.cpp
  host/direct/Proof.cpp)
# <cxxabi.h> brings in another namespace abi.
set_source_files_properties(host/StackTrace.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
target_include_directories(cudasan-host SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace)
target_link_libraries(cudasan-host
  PUBLIC cudasan_cuda_headers
  PRIVATE cudasan-kernel-pattern ${BACKTRACE_LIBRARY}
    nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_library(cudasan-runtime SHARED
  host/ApiErrors.cpp
  host/ChooseBackend.cpp
  host/Describe.cpp
  host/GpuBackend.cpp
  host/Hooks.cpp
  host/Nvtx.cpp
  host/PoolCalls.cpp
  host/Process.cpp
  ${MARK_KERNEL}.fatbin)
set_source_files_properties(host/GpuBackend.cpp PROPERTIES
  COMPILE_DEFINITIONS CUDASAN_MARK_KERNEL="${MARK_KERNEL}.fatbin"
  OBJECT_DEPENDS ${MARK_KERNEL}.fatbin)
# NVTX brings in the C++ overloads of CUDA's calls, which the hooks cannot name.
set_source_files_properties(host/PoolCalls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(cudasan-runtime PROPERTIES OUTPUT_NAME cudasan)
set_target_properties(cudasan-host cudasan-runtime PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(cudasan-runtime PRIVATE cudasan-host)
# It has a thread of its own, so it must never be unloaded.
target_link_options(cudasan-runtime PRIVATE
  LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL)

add_subdirectory(cpu)
