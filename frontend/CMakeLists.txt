# A library of its own, because the pass plugin must also load into opt, which
# lacks Clang's symbols.
add_library(cudasan-frontend MODULE
  DiagnosticLog.cpp Plugin.cpp ToolRules.cpp TypeTable.cpp)
set_target_properties(cudasan-frontend PROPERTIES
  PREFIX "" OUTPUT_NAME ${CUDASAN_FRONTEND_NAME} VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(cudasan-frontend PRIVATE cudasan_llvm_headers)
# GCC sees null pointers in Clang's inline functions.
target_compile_options(cudasan-frontend PRIVATE -fno-exceptions -fno-rtti
  $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
