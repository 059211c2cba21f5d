# Registers the lit suites and the unit tests with CTest.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(CUDASAN_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR})
if(NOT CUDASAN_LIT)
  message(FATAL_ERROR "lit was not found. Install "
    "llvm-${CUDASAN_LLVM_VERSION}-tools, or set BUILD_TESTING=OFF.")
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

set(Lit ${CUDASAN_LIT} --succinct --verbose --no-progress-bar --show-unsupported)
set(Suites ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME passes COMMAND ${Lit} ${Suites}/passes)
add_test(NAME driver COMMAND ${Lit} ${Suites}/driver)

# Compiling and running are separate entries, so that a machine with no GPU
# shows the first as passed and the second as skipped.
add_test(NAME e2e-build COMMAND ${Lit} --param phase=build ${Suites}/e2e)
add_test(NAME e2e-startup COMMAND ${Lit} --param phase=run ${Suites}/e2e/startup)
add_test(NAME e2e-gpu
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/support/gpu.py
          ${Lit} --param phase=run --filter-out e2e/startup/ ${Suites}/e2e)
set_tests_properties(e2e-build PROPERTIES FIXTURES_SETUP e2e-programs)
set_tests_properties(e2e-startup e2e-gpu PROPERTIES FIXTURES_REQUIRED e2e-programs)
set_tests_properties(e2e-gpu PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(unit)
