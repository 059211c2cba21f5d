# The parser needs nothing of LLVM, so its unit test links it alone.
add_library(cudasan-ptx-parser STATIC Parser.cpp)

target_link_libraries(cudasan-plugin PRIVATE cudasan-ptx-parser)
target_sources(cudasan-plugin PRIVATE
  Effects.cpp
  Evaluator.cpp
  Formulas.cpp
  ../cpu/LowerPtx.cpp
  ../cpu/ptx/Conversion.cpp
  ../cpu/ptx/Integer.cpp
  ../cpu/ptx/Memory.cpp
  ../cpu/ptx/Operation.cpp
  ../cpu/ptx/Real.cpp
  ../cpu/ptx/Threads.cpp)
