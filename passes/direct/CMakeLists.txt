cudasan_add_passes(direct
  DirectCopy.cpp
  Expressions.cpp
  Inductions.cpp
  ProofObligations.cpp)
