// Turns a piece of inline PTX into an operation of the harness. The types after
// the text are those of %0, which is the result, and of the inputs.

#ifndef CUDASAN_TEST_DIFFERENTIAL_PTX_H
#define CUDASAN_TEST_DIFFERENTIAL_PTX_H

#include "Harness.h"

using U16 = uint16_t;
using U32 = uint32_t;
using U64 = uint64_t;

#define IN_U16(X) "h"(X)
#define IN_U32(X) "r"(X)
#define IN_U64(X) "l"(X)
#define IN_float(X) "f"(X)
#define IN_double(X) "d"(X)
#define IN_Half(X) "h"(X.Bits)
#define IN_Bfloat(X) "h"(X.Bits)
#define IN_Half2(X) "r"(X.Bits)
#define IN_Bfloat2(X) "r"(X.Bits)

// clang-format off
#define BODY(Text, T, ...)                                                     \
  {                                                                            \
    T D;                                                                       \
    asm volatile("{" Text "}" : "=&" IN_##T(D) : __VA_ARGS__ : "memory");      \
    return D;                                                                  \
  }
#define TEXT1(Text, T, T1) [](T1 A) BODY(Text, T, IN_##T1(A))
#define TEXT2(Text, T, T1, T2)                                                 \
  [](T1 A, T2 B) BODY(Text, T, IN_##T1(A), IN_##T2(B))
#define TEXT3(Text, T, T1, T2, T3)                                             \
  [](T1 A, T2 B, T3 C) BODY(Text, T, IN_##T1(A), IN_##T2(B), IN_##T3(C))
// clang-format on

// One instruction, which also names the operation.
#define FORM1(Form, ...) R.exact(Form, TEXT1(Form " %0, %1;", __VA_ARGS__))
#define FORM2(Form, ...) R.exact(Form, TEXT2(Form " %0, %1, %2;", __VA_ARGS__))
#define FORM3(Form, ...)                                                       \
  R.exact(Form, TEXT3(Form " %0, %1, %2, %3;", __VA_ARGS__))

#define UNARY(Form, T) FORM1(Form, T, T)
#define BINARY(Form, T) FORM2(Form, T, T, T)
#define TERNARY(Form, T) FORM3(Form, T, T, T, T)

#endif // CUDASAN_TEST_DIFFERENTIAL_PTX_H
