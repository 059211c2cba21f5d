# The compiler wrappers, and cudasan, the helper command.

set(CUDASAN_SHIM_DIR cudasan/bin)
configure_file(Config.h.in ${PROJECT_BINARY_DIR}/driver/Config.h)

file(GLOB_RECURSE Headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/*)
foreach(Header ${Headers})
  configure_file(${PROJECT_SOURCE_DIR}/${Header} ${PROJECT_BINARY_DIR}/${Header}
    COPYONLY)
endforeach()

add_library(cudasan_driver STATIC
  CpuDevice.cpp
  Diagnostics.cpp
  Dialect.cpp
  Execute.cpp
  Ignorelist.cpp
  Installation.cpp
  Options.cpp
  Plan.cpp
  Request.cpp
  Sanitizers.cpp
  ShellEnvironment.cpp
  Tools.cpp
  Workspace.cpp)
target_include_directories(cudasan_driver PUBLIC ${PROJECT_BINARY_DIR})
# The archives by file, not by target: the targets bring in shared Z3 and zstd,
# and `cudasan doctor` has to start on a machine that has neither.
target_link_libraries(cudasan_driver PUBLIC
  cudasan_llvm_headers
  $<TARGET_FILE:LLVMSupport>
  $<TARGET_FILE:LLVMDemangle>
  ${CMAKE_DL_LIBS})

add_executable(cudasan-clang ClangMain.cpp)
set_target_properties(cudasan-clang PROPERTIES OUTPUT_NAME cudasan-clang++)
target_link_libraries(cudasan-clang PRIVATE cudasan_driver)

add_library(cudasan_nvcc_driver STATIC
  nvcc/Architectures.cpp
  nvcc/Build.cpp
  nvcc/CompileSource.cpp
  nvcc/Dependencies.cpp
  nvcc/Invocation.cpp
  nvcc/Link.cpp
  nvcc/Options.cpp
  nvcc/PlainObject.cpp
  nvcc/Repairs.cpp
  nvcc/Session.cpp
  nvcc/Translate.cpp)
target_link_libraries(cudasan_nvcc_driver PUBLIC cudasan_driver)

add_executable(cudasan-nvcc nvcc/Main.cpp)
target_link_libraries(cudasan-nvcc PRIVATE cudasan_nvcc_driver)

add_library(cudasan_runs STATIC
  runs/Audit.cpp
  runs/Commands.cpp
  runs/Environment.cpp
  runs/Html.cpp
  runs/JUnit.cpp
  runs/JsonLines.cpp
  runs/KernelFilter.cpp
  runs/OutputFile.cpp
  runs/Results.cpp
  runs/RunDirectory.cpp
  runs/Sarif.cpp
  runs/SavedRun.cpp
  runs/Settings.cpp
  runs/SourceTree.cpp
  runs/Summary.cpp
  runs/Text.cpp)
set_target_properties(cudasan_runs PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(cudasan_runs PUBLIC cudasan_driver PRIVATE cudasan-kernel-pattern)

add_executable(cudasan Doctor.cpp GpuProbe.cpp ToolMain.cpp)
target_link_libraries(cudasan PRIVATE cudasan_runs cudasan_cuda_headers)

# The directory that `cudasan env` puts on PATH. The links are relative so that
# the tree can move.
set(shim_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${CUDASAN_SHIM_DIR})
function(cudasan_add_shim Target Name)
  add_custom_command(TARGET ${Target} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${shim_dir}
    COMMAND ${CMAKE_COMMAND} -E create_symlink
      ../../../bin/cudasan-${Name} ${shim_dir}/${Name}
    VERBATIM)
endfunction()
cudasan_add_shim(cudasan-clang clang++)
cudasan_add_shim(cudasan-nvcc nvcc)
