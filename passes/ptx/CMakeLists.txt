cudasan_add_passes(ptx
  AddressTracer.cpp
  Effects.cpp
  Evaluator.cpp
  Formulas.cpp
  HiddenAccesses.cpp
  InlineAsm.cpp
  Parser.cpp
  SyncEffects.cpp)

# The parser needs nothing of LLVM, whose names would clash with its own.
set_source_files_properties(Parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
