// The intrinsics that compute with numbers. At -O0 each reaches the library;
// at -O2 LLVM turns some into plain instructions first.
// RUN: %compile -O0 %s -o %t.O0 && %t.O0 | %compare %S/recorded/numbers.txt
// RUN: %compile -O2 %s -o %t.O2 && %t.O2 | %compare %S/recorded/numbers.txt

#include "Nvvm.h"

using F16Pair = _Float16 __attribute__((ext_vector_type(2)));
using BF16Pair = __bf16 __attribute__((ext_vector_type(2)));
template <> inline constexpr Kind differential::KindOf<_Float16> = F16;
template <> inline constexpr Kind differential::KindOf<__bf16> = BF16;
template <> inline constexpr Kind differential::KindOf<F16Pair> = F16x2;
template <> inline constexpr Kind differential::KindOf<BF16Pair> = BF16x2;

// clang-format off
#define NEAR1(Name, Error, Result, T) \
  R.approximate(Name, Error, [](T A) { return NVVM(Name, Result(T), (A)); });
#define NEAR2(Name, Error, Result, T) \
  R.approximate(Name, Error, [](T A, T B) { return NVVM(Name, Result(T, T), (A, B)); });
#define UNARY(Name, Result, T) NEAR1(Name, ulps(0), Result, T)
#define BINARY(Name, Result, T) NEAR2(Name, ulps(0), Result, T)
#define TERNARY(Name, Result, T) \
  R.exact(Name, [](T A, T B, T C) { return NVVM(Name, Result(T, T, T), (A, B, C)); });

#define ROUNDINGS(Test, Prefix, Suffix, ...) \
  Test(Prefix ".rn" Suffix, __VA_ARGS__) Test(Prefix ".rz" Suffix, __VA_ARGS__) \
  Test(Prefix ".rm" Suffix, __VA_ARGS__) Test(Prefix ".rp" Suffix, __VA_ARGS__)
#define VARIANTS(Prefix, Suffix, T) \
  BINARY(Prefix Suffix, T, T) BINARY(Prefix ".xorsign.abs" Suffix, T, T) \
  BINARY(Prefix ".nan" Suffix, T, T) BINARY(Prefix ".nan.xorsign.abs" Suffix, T, T)
#define EXTREMA(Ftz, Suffix, T) VARIANTS("fmin" Ftz, Suffix, T) VARIANTS("fmax" Ftz, Suffix, T)

#define SUMS(Suffix, T) \
  ROUNDINGS(BINARY, "add", Suffix, T, T) ROUNDINGS(TERNARY, "fma", Suffix, T, T)
#define ARITHMETIC(Suffix, T) \
  SUMS(Suffix, T) \
  ROUNDINGS(BINARY, "mul", Suffix, T, T) ROUNDINGS(BINARY, "div", Suffix, T, T) \
  ROUNDINGS(UNARY, "rcp", Suffix, T, T) ROUNDINGS(UNARY, "sqrt", Suffix, T, T) \
  UNARY("floor" Suffix, T, T) UNARY("ceil" Suffix, T, T) UNARY("trunc" Suffix, T, T) \
  UNARY("round" Suffix, T, T) UNARY("saturate" Suffix, T, T)

static __device__ void arithmetic(Runner &R) {
  ARITHMETIC(".f", float) ARITHMETIC(".ftz.f", float) ARITHMETIC(".d", double)
  SUMS(".sat.f", float) SUMS(".ftz.sat.f", float)
  EXTREMA("", ".f", float) EXTREMA(".ftz", ".f", float)
  BINARY("fmin.d", double, double) BINARY("fmax.d", double, double)
  UNARY("fabs.f32", float, float) UNARY("fabs.ftz.f32", float, float)
  UNARY("fabs.f64", double, double)
  NEAR1("sqrt.f", ulps(1), float, float)
}

// The error of sine and cosine is bounded only between -pi and pi.
#define PERIODIC(Name) \
  R.approximate(Name, absolute(0x1p-21F), [](float A) { \
    const float Angle = fabsf(A) > 3.14F && !isinf(A) ? 4 / A : A; \
    return NVVM(Name, float(float), (Angle)); });
#define APPROXIMATIONS(Ftz) \
  PERIODIC("sin.approx" Ftz ".f") PERIODIC("cos.approx" Ftz ".f") \
  NEAR1("lg2.approx" Ftz ".f", (Bound{2, 0x1p-22F}), float, float) \
  NEAR1("ex2.approx" Ftz ".f32", ulps(2), float, float) \
  NEAR1("sqrt.approx" Ftz ".f", ulps(2), float, float) \
  NEAR1("rsqrt.approx" Ftz ".f", ulps(2), float, float) \
  NEAR2("div.approx" Ftz ".f", ulps(2), float, float) \
  NEAR2("div.full" Ftz, ulps(2), float, float)

static __device__ void approximations(Runner &R) {
  APPROXIMATIONS("") APPROXIMATIONS(".ftz")
  NEAR1("rcp.approx.ftz.f", ulps(1), float, float)
  NEAR1("rsqrt.approx.d", ulps(1), double, double)
  // One unit of the high word.
  NEAR1("rcp.approx.ftz.d", ulps(0x1p32F), double, double)
  NEAR1("rsqrt.approx.ftz.d", ulps(0x1p32F), double, double)
  NEAR1("ex2.approx.f16", ulps(2), _Float16, _Float16)
  NEAR1("ex2.approx.v2f16", ulps(2), F16Pair, F16Pair)
  NEAR1("ex2.approx.ftz.bf16", ulps(2), __bf16, __bf16)
  NEAR1("ex2.approx.ftz.v2bf16", ulps(2), BF16Pair, BF16Pair)
}

#define CONVERSIONS(Name, T) \
  ROUNDINGS(UNARY, "f2" Name, "", T, float) ROUNDINGS(UNARY, "f2" Name, ".ftz", T, float) \
  ROUNDINGS(UNARY, "d2" Name, "", T, double) \
  ROUNDINGS(UNARY, Name "2f", "", float, T) ROUNDINGS(UNARY, Name "2d", "", double, T)
#define NARROWING(Suffix) \
  UNARY("f2f16" Suffix, _Float16, float) UNARY("f2bf16" Suffix, __bf16, float) \
  BINARY("ff2f16x2" Suffix, F16Pair, float) BINARY("ff2bf16x2" Suffix, BF16Pair, float)
#define NARROWINGS(Mode) \
  NARROWING(Mode) NARROWING(Mode ".relu") NARROWING(Mode ".satfinite") \
  NARROWING(Mode ".relu.satfinite") \
  UNARY("f2tf32" Mode, int, float) UNARY("f2tf32" Mode ".relu", int, float)
#define EIGHT_BITS(Name, Suffix) \
  BINARY("ff.to." Name Suffix, short, float) UNARY("f16x2.to." Name Suffix, short, F16Pair) \
  UNARY(Name ".to.f16x2" Suffix, F16Pair, short)

static __device__ void conversions(Runner &R) {
  CONVERSIONS("i", int) CONVERSIONS("ui", int)
  CONVERSIONS("ll", long) CONVERSIONS("ull", long)
  ROUNDINGS(UNARY, "d2f", "", float, double) ROUNDINGS(UNARY, "d2f", ".ftz", float, double)
  UNARY("d2i.lo", int, double) UNARY("d2i.hi", int, double) BINARY("lohi.i2d", double, int)
  NARROWINGS(".rn") NARROWINGS(".rz")
  UNARY("f2h.rn", short, float) UNARY("f2h.rn.ftz", short, float)
  UNARY("f2tf32.rna", int, float) UNARY("f2tf32.rna.satfinite", int, float)
  EIGHT_BITS("e4m3x2", ".rn") EIGHT_BITS("e4m3x2", ".rn.relu")
  EIGHT_BITS("e5m2x2", ".rn") EIGHT_BITS("e5m2x2", ".rn.relu")
}

#define SMALL(Ftz, Suffix, Overload, T) \
  TERNARY("fma.rn" Ftz Suffix, T, T) TERNARY("fma.rn" Ftz ".relu" Suffix, T, T) \
  EXTREMA(Ftz, Suffix, T) UNARY("fabs" Ftz Overload, T, T)
#define HALVES(Ftz) \
  SMALL(Ftz, ".f16", ".f16", _Float16) SMALL(Ftz, ".f16x2", ".v2f16", F16Pair) \
  TERNARY("fma.rn" Ftz ".sat.f16", _Float16, _Float16) \
  TERNARY("fma.rn" Ftz ".sat.f16x2", F16Pair, F16Pair)

static __device__ void smallFloats(Runner &R) {
  HALVES("") HALVES(".ftz")
  SMALL("", ".bf16", ".bf16", __bf16) SMALL("", ".bf16x2", ".v2bf16", BF16Pair)
  UNARY("neg.bf16", __bf16, __bf16) UNARY("neg.bf16x2", BF16Pair, BF16Pair)
}

#define WIDTH(Suffix, T) BINARY("mulhi." Suffix, T, T) TERNARY("sad." Suffix, T, T)
#define DOT_PRODUCTS(Signs) \
  TERNARY("idp4a." Signs, int, int) \
  R.exact("idp2a." Signs, [](int A, int B, int C) { \
    return threadIdx.x % 2 ? NVVM("idp2a." Signs, int(int, int, bool, int), (A, B, true, C)) \
                           : NVVM("idp2a." Signs, int(int, int, bool, int), (A, B, false, C)); });
#define FIND_LEADING(Name, T) \
  R.exact(Name, [](T A) { \
    return NVVM(Name, unsigned(T, bool), (A, false)) ^ NVVM(Name, unsigned(T, bool), (A, true)) << 8; });
#define FIELDS(Mode) \
  BINARY("bmsk" Mode, int, int) BINARY("sext" Mode, int, int) BINARY("zext" Mode, int, int)

static __device__ void integers(Runner &R) {
  WIDTH("s", short) WIDTH("us", short) WIDTH("i", int) WIDTH("ui", int)
  WIDTH("ll", long) WIDTH("ull", long)
  DOT_PRODUCTS("s.s") DOT_PRODUCTS("s.u") DOT_PRODUCTS("u.s") DOT_PRODUCTS("u.u")
  FIND_LEADING("flo.s.i32", int) FIND_LEADING("flo.u.i32", int)
  FIND_LEADING("flo.s.i64", long) FIND_LEADING("flo.u.i64", long)
  BINARY("mul24.i", int, int) BINARY("mul24.ui", int, int)
  FIELDS(".wrap") FIELDS(".clamp")
  TERNARY("fshl.clamp.i32", int, int) TERNARY("fshr.clamp.i32", int, int)
  TERNARY("prmt", int, int) TERNARY("prmt.f4e", int, int) TERNARY("prmt.b4e", int, int)
  BINARY("prmt.rc8", int, int) BINARY("prmt.rc16", int, int)
  BINARY("prmt.ecl", int, int) BINARY("prmt.ecr", int, int)
  R.exact("fns", [](int A, int B, int C) { return __nvvm_fns(A, B & 31, C % 12); });
}
// clang-format on

__device__ void runOperations(Runner &R) {
  arithmetic(R);
  approximations(R);
  conversions(R);
  smallFloats(R);
  integers(R);
}
