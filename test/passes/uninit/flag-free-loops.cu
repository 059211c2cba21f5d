// A loop that only carries flags along has a version without them.
// RUN: %kernel-ir -fno-sanitize=cuda-bounds -O2 %s | FileCheck %s

#define STEP                                                                   \
  const unsigned Product = X * Y;                                              \
  X = X * X - Y * Y + Seed;                                                    \
  Y = __nvvm_mulhi_ui(Product, X);

// CHECK-LABEL: define {{.*}}@carries(
// CHECK-COUNT-2: mulhi
// CHECK-NOT: mulhi
// CHECK: {{^}}}
extern "C" __global__ void carries(unsigned *Out, const unsigned *In) {
  const unsigned Seed = In[0];
  unsigned X = In[1], Y = In[2];
#pragma nounroll
  for (int I = 0; I < 100; ++I) {
    STEP
  }
  *Out = X ^ Y;
}

// CHECK-LABEL: define {{.*}}@raises(
// CHECK: mulhi
// CHECK-NOT: mulhi
// CHECK: {{^}}}
extern "C" __global__ void raises(unsigned *Out, const unsigned *In) {
  unsigned X = In[1], Y = In[2];
#pragma nounroll
  for (int I = 0; I < 100; ++I) {
    const unsigned Seed = In[I];
    STEP
  }
  *Out = X ^ Y;
}
