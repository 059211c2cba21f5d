# libFuzzer targets. `ninja fuzz-NAME` builds one into test/fuzz/.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "CUDASAN_FUZZ needs Clang. Configure another build tree "
    "with -DCMAKE_CXX_COMPILER=clang++-${CUDASAN_LLVM_VERSION}.")
endif()

# The code under test is compiled again, with coverage, so name its sources too.
# Paths start at the root of the project.
function(cudasan_fuzzer Name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz-${Name} ${ARGN})
  set_target_properties(fuzz-${Name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(Sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  # Functions that the target never calls may need other sources.
  target_compile_options(fuzz-${Name} PRIVATE ${Sanitize} -gline-tables-only -UNDEBUG
    -ffunction-sections)
  target_link_options(fuzz-${Name} PRIVATE ${Sanitize} LINKER:--gc-sections,-z,start-stop-gc)
  target_include_directories(fuzz-${Name} PRIVATE ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz-${Name} PRIVATE cudasan_llvm_headers LLVM)
endfunction()

# The parsers include no LLVM header, and have static names that LLVM has too.
set_source_files_properties(${PROJECT_SOURCE_DIR}/passes/ptx/Parser.cpp
  ${PROJECT_SOURCE_DIR}/passes/ptx/Reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

cudasan_fuzzer(ptx test/fuzz/PtxFuzzer.cpp passes/ptx/Effects.cpp
  passes/ptx/Evaluator.cpp passes/ptx/Formulas.cpp passes/ptx/InlineAsm.cpp
  passes/ptx/MatrixDescriptors.cpp passes/ptx/Parser.cpp passes/ptx/Reader.cpp
  passes/access/AccessNotes.cpp)
cudasan_fuzzer(module test/fuzz/ModuleFuzzer.cpp passes/ptx/DeclarationParser.cpp
  passes/ptx/ModuleParser.cpp passes/ptx/Parser.cpp passes/ptx/Reader.cpp)
cudasan_fuzzer(nvcc test/fuzz/NvccFuzzer.cpp driver/support/Diagnostics.cpp
  driver/support/CudaRelease.cpp driver/support/Words.cpp
  driver/clang/CpuDevice.cpp driver/clang/Ignorelist.cpp
  driver/clang/Options.cpp driver/clang/Request.cpp driver/clang/Sanitizers.cpp
  driver/nvcc/Architectures.cpp driver/nvcc/Dependencies.cpp
  driver/nvcc/Invocation.cpp driver/nvcc/Options.cpp driver/nvcc/Translate.cpp)
