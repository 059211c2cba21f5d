// redzone spaces allocations out, and quarantine_size_mb bounds how much freed
// memory is kept from reuse.
// RUN: %compile %s -o %t
// RUN: env CUDASAN_OPTIONS=redzone=512:quarantine_size_mb=4 %t \
// RUN:   | FileCheck %s --check-prefix=SMALL
// RUN: env CUDASAN_OPTIONS=redzone=8192:quarantine_size_mb=512 %t \
// RUN:   | FileCheck %s --check-prefix=LARGE

#include "Scenario.h"
#include <set>

// SMALL: neighbours within 8 KiB: yes
// LARGE: neighbours within 8 KiB: no
SCENARIO(spacing) {
  std::set<char *> Addresses;
  for (int I = 0; I < 32; ++I)
    Addresses.insert((char *)zeros(128));
  bool Close = false;
  char *Previous = nullptr;
  for (char *Address : Addresses) {
    Close |= Previous && Address - (Previous + 512) < 8192;
    Previous = Address;
  }
  printf("neighbours within 8 KiB: %s\n", Close ? "yes" : "no");
}

// SMALL: reused within 64 MiB: yes
// LARGE: reused within 64 MiB: no
SCENARIO(reuse) {
  std::set<void *> Addresses;
  for (int I = 0; I < 64; ++I) {
    void *Address;
    CUDA(cudaMalloc(&Address, 1 << 20));
    Addresses.insert(Address);
    CUDA(cudaFree(Address));
  }
  printf("reused within 64 MiB: %s\n", Addresses.size() < 64 ? "yes" : "no");
}
