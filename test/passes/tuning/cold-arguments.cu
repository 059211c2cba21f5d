// The slow path is given its site as an offset, and no size unless one varies.
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 %s | FileCheck %s --check-prefix=FIXED
// RUN: %kernel-ir -fno-sanitize=cuda-uninit -O2 -DVARYING %s | FileCheck %s --check-prefix=VARYING

// FIXED: call void @__cudasan_check(i64 %{{[^,]+}}, i32 {{[0-9]+}}, i64
// VARYING: call void @__cudasan_check(i64 %{{[^,]+}}, i64 0, i32 {{[0-9]+}}, i64
extern "C" __global__ void gather(int *Out, const int *In) {
  Out[threadIdx.x] = In[In[threadIdx.x]];
}

#ifdef VARYING
extern "C" __global__ void clear(int *Out, unsigned Size) {
  __builtin_memset(Out, 0, Size);
}
#endif
