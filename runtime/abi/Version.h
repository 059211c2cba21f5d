// The version of everything in runtime/abi. After any change there, run
// scripts/record-abi, which raises it and writes the digest that a test checks.

#ifndef CUDASAN_ABI_VERSION_H
#define CUDASAN_ABI_VERSION_H

// Recorded: 7 08402419b7452221
#define CUDASAN_ABI_VERSION 7

#define CUDASAN_PASTE_EXPANDED(A, B, C) A##B##C
#define CUDASAN_PASTE(A, B, C) CUDASAN_PASTE_EXPANDED(A, B, C)
#define CUDASAN_QUOTE_EXPANDED(X) #X
#define CUDASAN_QUOTE(X) CUDASAN_QUOTE_EXPANDED(X)

// Symbols that objects share carry the version, so that the linker never merges
// the code of two releases.
#define CUDASAN_SYMBOL(Name)                                                   \
  CUDASAN_PASTE(__cudasan_v, CUDASAN_ABI_VERSION, _##Name)
#define CUDASAN_SYMBOL_NAME(Name) CUDASAN_QUOTE(CUDASAN_SYMBOL(Name))

#endif // CUDASAN_ABI_VERSION_H
