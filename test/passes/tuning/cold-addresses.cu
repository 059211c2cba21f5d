// Addresses do not wait in registers for a later block.
// RUN: %kernel-ir -O3 -fcudasan-direct-launch %s | FileCheck %s

// One counter gives the cold block all of its addresses.
// CHECK-LABEL: define {{.*}} @column_cudasan_direct(
// CHECK: store volatile i32 %{{.*}}, ptr [[INPUT:%cudasan.input[0-9]*]]
// CHECK-COUNT-8: load volatile i32, ptr [[INPUT]]
extern "C" __global__ void column(int *Out, const int *In, int Rows,
                                  int Width) {
  int Sum = 0;
  for (int Row = 0; Row < Rows; ++Row)
    Sum += In[Row * Width + threadIdx.x];
  Out[threadIdx.x] = Sum;
}

// A slot holds 64 bits.
// CHECK-LABEL: define {{.*}} @wide_cudasan_direct(
// CHECK-NOT: store volatile i128 {{.*}} %cudasan.input
// CHECK: {{^}}}
extern "C" __global__ void wide(int *Out, const int *In, const __int128 *At,
                                int Step) {
  const __int128 First = At[threadIdx.x] >> 40;
  int Sum = 0;
#pragma unroll
  for (int I = 0; I < 4; ++I)
    Sum += In[First + I * Step];
  *Out = Sum;
}
