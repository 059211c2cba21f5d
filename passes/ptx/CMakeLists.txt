cudasan_add_passes(ptx
  AddressTracer.cpp
  Effects.cpp
  Evaluator.cpp
  Formulas.cpp
  HiddenAccesses.cpp
  InlineAsm.cpp
  MatrixDescriptors.cpp
  SyncEffects.cpp)

# The parsers need nothing of LLVM, whose names would clash with their own.
cudasan_add_passes(ptx-syntax
  DeclarationParser.cpp
  ModuleParser.cpp
  Parser.cpp
  Reader.cpp)
