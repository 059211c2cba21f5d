// A pointer that belongs to no device object gets a report, not a bare fault.
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t nullArgument 2>&1 | FileCheck %s --check-prefix=NULL-ARGUMENT
// RUN: not %t nullField 2>&1 | FileCheck %s --check-prefix=NULL-FIELD
// RUN: not %t unmapped 2>&1 | FileCheck %s --check-prefix=UNMAPPED

#include "Scenario.h"

struct Node {
  Node *Next;
  int Value;
};

__global__ void mark(int *Out) {
  // NULL-ARGUMENT: WRITE of size 4 at 0x{{0+}} by thread
  // NULL-ARGUMENT: SUMMARY: CudaSanitizer: null-dereference {{.*}}.cu:[[@LINE+5]]:
  // UNMAPPED: WRITE of size 4 at 0x{{0*}}123456789000 by thread
  // UNMAPPED: SUMMARY: CudaSanitizer: wild-access {{.*}}.cu:[[@LINE+3]]:
  // PAGEABLE: WRITE of size 4
  // PAGEABLE: SUMMARY: CudaSanitizer: wild-access {{.*}}.cu:[[@LINE+1]]:
  *Out = 1;
}

static void markAndCheck(int *Out) {
  mark<<<1, 1>>>(Out);
  EXPECT(fetch(Out) == 1);
}

SCENARIO(nullArgument) { markAndCheck(Bug ? nullptr : zeros(1)); }

SCENARIO(unmapped) { markAndCheck(Bug ? (int *)0x123456789000 : zeros(1)); }

// This is no bug on a system whose GPU can reach pageable memory.
// RUN: %if pageable-access %{ %t pageable 2>&1 | %passed %} \
// RUN: %else %{ not %t pageable 2>&1 | FileCheck %s --check-prefix=PAGEABLE %}
SCENARIO(pageable) {
  int *Host = new int(0);
  markAndCheck(Bug ? Host : zeros(1));
  delete Host;
}

__global__ void second(const Node *Head, int *Out) {
  // NULL-FIELD: READ of size 4 at 0x{{0*}}8 by thread
  // NULL-FIELD: SUMMARY: CudaSanitizer: null-dereference {{.*}}.cu:[[@LINE+1]]:
  *Out = Head->Next->Value;
}

SCENARIO(nullField) {
  Node *List;
  CUDA(cudaMalloc(&List, 2 * sizeof(Node)));
  Node Host[] = {{Bug ? nullptr : List + 1, 1}, {nullptr, 2}};
  CUDA(cudaMemcpy(List, Host, sizeof(Host), cudaMemcpyHostToDevice));
  int *Out = zeros(1);
  second<<<1, 1>>>(List, Out);
  EXPECT(fetch(Out) == 2);
}
