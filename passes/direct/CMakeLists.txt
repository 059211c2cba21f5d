cudasan_add_passes(direct
  DirectCopy.cpp
  Expressions.cpp
  Inductions.cpp
  PointerFields.cpp
  ProofObligations.cpp)
