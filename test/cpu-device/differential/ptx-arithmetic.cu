// Inline PTX that computes: integers, reals, conversions and comparisons.
// RUN: %compile -O2 %s -o %t && %t | %compare %S/recorded/ptx-arithmetic.txt

#include "ptx.h"

// clang-format off
#define WORDS(Name, Text) R.exact(Name, TEXT3(Text, U32, U32, U32, U32))
#define LONGS(Name, Text) R.exact(Name, TEXT3(Text, U64, U64, U64, U64))

// PTX leaves division by zero open.
#define DIVIDE(Form, Bits)                                                     \
  R.exact(Form #Bits, TEXT2(".reg .pred p; .reg .b" #Bits " y;"                \
                            "setp.eq.b" #Bits " p, %2, 0;"                     \
                            "selp.b" #Bits " y, 3, %2, p;"                     \
                            Form #Bits " %0, %1, y;", U##Bits, U##Bits, U##Bits))

__device__ static void integers(Runner &R) {
  BINARY("add.u16", U16); BINARY("add.s32", U32); BINARY("sub.u64", U64);
  BINARY("add.sat.s32", U32); BINARY("sub.sat.s32", U32);
  BINARY("add.s16x2", U32);
  BINARY("mul.lo.s32", U32); BINARY("mul.hi.s16", U16);
  BINARY("mul.hi.u32", U32); BINARY("mul.hi.s64", U64);
  BINARY("mul.hi.u64", U64);
  FORM2("mul.wide.s32", U64, U32, U32); FORM2("mul.wide.u16", U32, U16, U16);
  TERNARY("mad.lo.u32", U32); TERNARY("mad.hi.s32", U32);
  TERNARY("mad.hi.sat.s32", U32); FORM3("mad.wide.u32", U64, U32, U32, U64);
  BINARY("mul24.lo.s32", U32); BINARY("mul24.hi.s32", U32);
  BINARY("mul24.hi.u32", U32); TERNARY("mad24.lo.u32", U32);
  TERNARY("mad24.hi.sat.s32", U32);
  DIVIDE("div.s", 32); DIVIDE("div.u", 64); DIVIDE("rem.s", 32);
  DIVIDE("rem.u", 16);
  BINARY("min.s32", U32); BINARY("max.u64", U64); BINARY("min.u16x2", U32);
  BINARY("max.relu.s32", U32); BINARY("min.relu.s16x2", U32);
  TERNARY("sad.s32", U32); TERNARY("sad.u64", U64);
  UNARY("abs.s32", U32); UNARY("neg.s64", U64);
  TERNARY("dp4a.s32.u32", U32); TERNARY("dp4a.u32.s32", U32);
  TERNARY("dp2a.lo.s32.s32", U32); TERNARY("dp2a.hi.u32.u32", U32);
}

__device__ static void carries(Runner &R) {
  WORDS("addc", ".reg .u32 t; add.cc.u32 t, %1, %2; addc.cc.u32 t, t, %3;"
                "addc.u32 %0, t, t;");
  WORDS("subc", ".reg .u32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, t, %3;"
                "subc.u32 %0, t, %1;");
  WORDS("sub.cc-addc", ".reg .u32 t; sub.cc.u32 t, %1, %2; addc.u32 %0, t, %3;");
  WORDS("madc", ".reg .u32 t; mad.lo.cc.u32 t, %1, %2, %3;"
                "madc.hi.cc.u32 t, %1, %2, t; madc.lo.u32 %0, t, 3, 0;");
  LONGS("addc.u64", ".reg .u64 t; add.cc.u64 t, %1, %2; addc.u64 %0, t, %3;");
  R.exact("carry-across-statements", [](U32 A, U32 B) {
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(A) : "r"(B));
    asm volatile("addc.u32 %0, %0, %1;" : "+r"(A) : "r"(B));
    return A;
  });
}

__device__ static void bits(Runner &R) {
  BINARY("and.b16", U16); BINARY("or.b32", U32); BINARY("xor.b64", U64);
  UNARY("not.b32", U32); UNARY("cnot.b32", U32); UNARY("brev.b64", U64);
  FORM1("popc.b64", U32, U64); UNARY("clz.b32", U32); FORM1("clz.b64", U32, U64);
  UNARY("bfind.u32", U32); FORM1("bfind.s64", U32, U64);
  UNARY("bfind.shiftamt.s32", U32);
  BINARY("shl.b32", U32); BINARY("shr.u32", U32); BINARY("shr.s32", U32);
  FORM2("shl.b64", U64, U64, U32); FORM2("shr.s64", U64, U64, U32);
  TERNARY("shf.l.wrap.b32", U32); TERNARY("shf.l.clamp.b32", U32);
  TERNARY("shf.r.wrap.b32", U32); TERNARY("shf.r.clamp.b32", U32);
  TERNARY("bfe.u32", U32); TERNARY("bfe.s32", U32);
  WORDS("bfi.b32", ".reg .u32 n; shr.u32 n, %2, 1; bfi.b32 %0, %1, %2, %3, n;");
#define FIELD ".reg .u32 at, n; cvt.u32.u8 at, %2; cvt.u32.u8 n, %3;"
  LONGS("bfe.u64", FIELD "bfe.u64 %0, %1, at, n;");
  LONGS("bfe.s64", FIELD "bfe.s64 %0, %1, at, n;");
  LONGS("bfi.b64", FIELD "bfi.b64 %0, %1, %3, at, n;");
  BINARY("bmsk.clamp.b32", U32); BINARY("bmsk.wrap.b32", U32);
  BINARY("szext.clamp.s32", U32); BINARY("szext.wrap.u32", U32);
  WORDS("fns", ".reg .u32 at, n; and.b32 at, %2, 31; bfe.s32 n, %3, 0, 4;"
               "fns.b32 %0, %1, at, n;");
  WORDS("lop3", "lop3.b32 %0, %1, %2, %3, 0xCA;");
  TERNARY("prmt.b32", U32); TERNARY("prmt.b32.f4e", U32);
  TERNARY("prmt.b32.b4e", U32); TERNARY("prmt.b32.rc8", U32);
  TERNARY("prmt.b32.ecl", U32); TERNARY("prmt.b32.ecr", U32);
  TERNARY("prmt.b32.rc16", U32);
}

__device__ static void video(Runner &R) {
  TERNARY("vadd2.u32.u32.u32", U32); TERNARY("vadd4.s32.s32.s32.sat", U32);
  TERNARY("vsub2.s32.s32.s32.sat", U32); TERNARY("vsub4.u32.u32.u32.sat", U32);
  TERNARY("vabsdiff2.s32.s32.s32.sat", U32);
  TERNARY("vabsdiff4.u32.u32.u32.add", U32);
  TERNARY("vavrg2.s32.s32.s32", U32); TERNARY("vavrg4.u32.u32.u32", U32);
  TERNARY("vmin2.s32.s32.s32", U32); TERNARY("vmax4.u32.u32.u32", U32);
  TERNARY("vset2.s32.s32.lt", U32); TERNARY("vset4.u32.u32.ge", U32);
  TERNARY("vset4.u32.u32.ne.add", U32);
  BINARY("vadd.s32.u32.s32.sat", U32); BINARY("vsub.u32.u32.u32.sat", U32);
  TERNARY("vabsdiff.u32.s32.s32.add", U32); BINARY("vmin.s32.s32.s32", U32);
  BINARY("vmax.u32.u32.u32", U32); BINARY("vset.s32.s32.le", U32);
  TERNARY("vshl.u32.u32.u32.clamp.add", U32);
  TERNARY("vshr.u32.u32.u32.clamp.add", U32); BINARY("vshr.s32.s32.u32.wrap", U32);
}

#define APPROXIMATE(Form, Error, T)                                            \
  R.approximate(Form, Error, TEXT1(Form " %0, %1;", T, T))
// Their error is documented between -pi and pi.
#define PERIODIC(Form)                                                         \
  R.approximate(Form, absolute(1e-6F),                                         \
                TEXT1("min.f32 %0, %1, 3.0; max.f32 %0, %0, -3.0;"             \
                      Form " %0, %0;", float, float))

__device__ static void reals(Runner &R) {
  BINARY("add.f32", float); BINARY("add.rz.ftz.f32", float);
  BINARY("add.rp.sat.f32", float); BINARY("sub.rm.f32", float);
  BINARY("sub.rn.ftz.f32", float); BINARY("sub.rp.f64", double);
  BINARY("mul.rm.f32", float); BINARY("mul.sat.f32", float);
  BINARY("mul.f64", double); TERNARY("fma.rn.f32", float);
  TERNARY("fma.rz.ftz.sat.f32", float); TERNARY("mad.rm.f64", double);
  BINARY("div.rn.f32", float); BINARY("div.rz.f64", double);
  UNARY("rcp.rp.ftz.f32", float); UNARY("sqrt.rm.f64", double);
  UNARY("abs.ftz.f32", float); UNARY("neg.f32", float); UNARY("neg.f64", double);
  BINARY("copysign.f32", float); BINARY("min.f32", float);
  BINARY("max.ftz.NaN.f32", float); BINARY("max.f64", double);
  BINARY("min.xorsign.abs.f32", float);
  APPROXIMATE("rcp.approx.f32", ulps(1), float);
  APPROXIMATE("rcp.approx.ftz.f32", ulps(1), float);
  APPROXIMATE("sqrt.approx.f32", ulps(2), float);
  APPROXIMATE("rsqrt.approx.ftz.f32", ulps(2), float);
  APPROXIMATE("rsqrt.approx.ftz.f64", ulps(0x1p33F), double);
  APPROXIMATE("ex2.approx.f32", ulps(2), float);
  APPROXIMATE("ex2.approx.ftz.f32", ulps(2), float);
  APPROXIMATE("lg2.approx.f32", (Bound{4, 0x1p-22F}), float);
  APPROXIMATE("tanh.approx.f32", ulps(0x1p13F), float);
  PERIODIC("sin.approx.f32"); PERIODIC("cos.approx.ftz.f32");
  R.approximate("div.approx.f32", ulps(2),
                TEXT2("div.approx.f32 %0, %1, %2;", float, float, float));
  R.approximate("div.full.f32", ulps(2),
                TEXT2("div.full.f32 %0, %1, %2;", float, float, float));
}

__device__ static void halves(Runner &R) {
  BINARY("add.f16", Half); BINARY("sub.rn.f16x2", Half2);
  BINARY("mul.f16x2", Half2); BINARY("add.ftz.f16", Half);
  BINARY("mul.sat.f16", Half); TERNARY("fma.rn.f16x2", Half2);
  TERNARY("fma.rn.sat.f16", Half); TERNARY("fma.rn.relu.f16", Half);
  BINARY("add.bf16x2", Bfloat2); BINARY("sub.bf16", Bfloat);
  BINARY("mul.rn.bf16", Bfloat); TERNARY("fma.rn.bf16x2", Bfloat2);
  TERNARY("fma.rn.relu.bf16", Bfloat);
  UNARY("abs.f16x2", Half2); UNARY("neg.f16", Half); UNARY("neg.bf16x2", Bfloat2);
  BINARY("min.f16x2", Half2); BINARY("max.NaN.f16", Half);
  BINARY("max.bf16", Bfloat); BINARY("min.NaN.bf16x2", Bfloat2);
  APPROXIMATE("ex2.approx.f16", ulps(2), Half);
  APPROXIMATE("ex2.approx.ftz.bf16", ulps(2), Bfloat);
  APPROXIMATE("tanh.approx.f16", absolute(0x1p-10F), Half);
  APPROXIMATE("tanh.approx.bf16", absolute(0x1p-8F), Bfloat);
}

#define ROUNDINGS(Rest, ...)                                                   \
  FORM1("cvt.rn" Rest, __VA_ARGS__); FORM1("cvt.rz" Rest, __VA_ARGS__);        \
  FORM1("cvt.rm" Rest, __VA_ARGS__); FORM1("cvt.rp" Rest, __VA_ARGS__)

__device__ static void conversions(Runner &R) {
  FORM1("cvt.s64.s32", U64, U32); FORM1("cvt.u64.s16", U64, U16);
  FORM1("cvt.u16.u32", U16, U32); UNARY("cvt.s32.s8", U32);
  UNARY("cvt.s8.u32", U32); UNARY("cvt.sat.u8.s32", U32);
  FORM1("cvt.sat.s32.u64", U32, U64); FORM1("cvt.sat.s16.s32", U16, U32);
  ROUNDINGS("i.s32.f32", U32, float); FORM1("cvt.rpi.ftz.u32.f32", U32, float);
  FORM1("cvt.rzi.u64.f32", U64, float); FORM1("cvt.rni.s64.f64", U64, double);
  FORM1("cvt.rmi.u32.f64", U32, double); FORM1("cvt.rzi.s8.f16", U32, Half);
  FORM1("cvt.rni.u16.f16", U16, Half); FORM1("cvt.rpi.s64.bf16", U64, Bfloat);
  ROUNDINGS(".f32.s64", float, U64); FORM1("cvt.rp.f32.u32", float, U32);
  FORM1("cvt.rz.f64.u64", double, U64); FORM1("cvt.rn.f64.s32", double, U32);
  FORM1("cvt.rm.f16.s32", Half, U32); FORM1("cvt.rz.f16.u16", Half, U16);
  FORM1("cvt.rn.bf16.u64", Bfloat, U64); FORM1("cvt.rp.bf16.s32", Bfloat, U32);
  ROUNDINGS(".f32.f64", float, double); FORM1("cvt.rn.ftz.f32.f64", float, double);
  ROUNDINGS(".f16.f32", Half, float); ROUNDINGS(".bf16.f32", Bfloat, float);
  FORM1("cvt.rn.f16.f64", Half, double); FORM1("cvt.rn.bf16.f64", Bfloat, double);
  FORM1("cvt.f32.f16", float, Half); FORM1("cvt.f32.bf16", float, Bfloat);
  FORM1("cvt.f64.f32", double, float); FORM1("cvt.ftz.f64.f32", double, float);
  FORM1("cvt.f64.f16", double, Half); UNARY("cvt.sat.f32.f32", float);
  ROUNDINGS("i.f16.f16", Half, Half); UNARY("cvt.rmi.ftz.f32.f32", float);
  UNARY("cvt.rni.f64.f64", double); UNARY("cvt.rzi.bf16.bf16", Bfloat);
  FORM1("cvt.rn.sat.f16.f32", Half, float);
  FORM1("cvt.rn.satfinite.f16.f32", Half, float);
  FORM2("cvt.rn.f16x2.f32", Half2, float, float);
  FORM2("cvt.rz.relu.bf16x2.f32", Bfloat2, float, float);
  FORM2("cvt.rn.satfinite.e4m3x2.f32", U16, float, float);
  FORM1("cvt.rn.satfinite.e5m2x2.f16x2", U16, Half2);
  FORM1("cvt.rn.f16x2.e4m3x2", Half2, U16); FORM1("cvt.rn.f16x2.e5m2x2", Half2, U16);
}

// Each relation gives one bit of the result.
#define TEST(Test, Type, Inputs)                                               \
  Test Type " p, " Inputs "; shl.b32 %0, %0, 1; @p or.b32 %0, %0, 1;"
#define SETP(Relation, Type) TEST("setp." Relation, Type, "%1, %2")
#define TESTS(Name, Text, T)                                                   \
  R.exact(Name, TEXT2(".reg .pred p; mov.b32 %0, 0;" Text, U32, T, T))
#define ORDERED(Type)                                                          \
  SETP("eq", Type) SETP("ne", Type) SETP("lt", Type) SETP("le", Type)          \
  SETP("gt", Type) SETP("ge", Type)
#define UNORDERED(Type)                                                        \
  SETP("equ", Type) SETP("neu", Type) SETP("ltu", Type) SETP("leu", Type)      \
  SETP("gtu", Type) SETP("geu", Type) SETP("num", Type) SETP("nan", Type)
#define CLASSES(Type)                                                          \
  TEST("testp.finite", Type, "%1") TEST("testp.infinite", Type, "%1")          \
  TEST("testp.number", Type, "%1") TEST("testp.notanumber", Type, "%1")        \
  TEST("testp.normal", Type, "%1") TEST("testp.subnormal", Type, "%1")
#define BOTH "selp.b32 %0, 1, 0, p; @q or.b32 %0, %0, 2;"

__device__ static void comparisons(Runner &R) {
  TESTS("setp.s32", ORDERED(".s32"), U32);
  TESTS("setp.u64", ORDERED(".u64") SETP("lo", ".u64") SETP("ls", ".u64")
                    SETP("hi", ".u64") SETP("hs", ".u64"), U64);
  TESTS("setp.f32", ORDERED(".f32") UNORDERED(".f32") ORDERED(".ftz.f32"), float);
  TESTS("setp.f64", ORDERED(".f64") UNORDERED(".f64"), double);
  TESTS("setp.f16", ORDERED(".f16") UNORDERED(".f16"), Half);
  TESTS("setp.bf16", ORDERED(".bf16") UNORDERED(".bf16"), Bfloat);
  TESTS("setp.f16x2", ".reg .pred q; setp.lt.f16x2 p|q, %1, %2;" BOTH, Half2);
  TESTS("testp.f32", CLASSES(".f32"), float);
  TESTS("testp.f64", CLASSES(".f64"), double);
  WORDS("setp.and", ".reg .pred p, q, c; setp.lt.s32 c, %3, 8;"
                    "setp.lt.and.s32 p|q, %1, %2, !c;" BOTH);
  WORDS("predicate-logic", ".reg .pred p, q, c; setp.lt.s32 c, %3, 8;"
        "setp.hi.xor.u32 p|q, %1, %2, c; or.pred q, q, c; not.pred p, p;" BOTH);
  BINARY("set.lt.u32.s32", U32); BINARY("set.gtu.f32.f32", float);
  BINARY("set.eq.f16.f16", Half); BINARY("set.le.f16x2.f16x2", Half2);
  FORM2("set.neu.u32.f16x2", U32, Half2, Half2);
  BINARY("set.ge.bf16x2.bf16x2", Bfloat2);
  TERNARY("slct.u32.s32", U32); FORM3("slct.ftz.b64.f32", U64, U64, U64, float);
}
// clang-format on

__device__ void runOperations(Runner &R) {
  integers(R);
  carries(R);
  bits(R);
  video(R);
  reals(R);
  halves(R);
  conversions(R);
  comparisons(R);
}
