// CUB is silent on padding, partial tiles and unwritten temporary storage, and
// selecting from unwritten data is reported. This is a slice of all-libraries.cu.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t selection 2>&1 | FileCheck %s

#include "Inputs/Elements.h"
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

// The report must come from CUB's kernel, and not from the check of its result.
// CHECK: ERROR: CudaSanitizer: uninitialized-read
// CHECK: DeviceSelect{{.*}}<<<
SCENARIO(selection) {
  constexpr int Count = 1001;
  uint8_t *In = elements<uint8_t>(Count, Bug ? Count / 2 : 0);
  uint8_t *Out = fresh<uint8_t>(Count);
  int *Selected = fresh(1);
  withStorage([&](void *Storage, size_t &Size) {
    return cub::DeviceSelect::If(Storage, Size, In, Out, Selected, Count,
                                 IsOdd());
  });
  expectNumbers(Out, oddNumbers(Count));
}

SCENARIO(byteSort) {
  for (int Count : Counts) {
    uint8_t *Keys = elements<uint8_t>(Count);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceMergeSort::SortKeys(Storage, Size, Keys, Count, Less());
    });
    expectNumbers(Keys, sorted(Count));
  }
}

SCENARIO(paddedScan) {
  for (int Count : Counts) {
    Padded *In = elements<Padded>(Count), *Out = fresh<Padded>(Count);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceScan::InclusiveScan(Storage, Size, In, Out, Add(),
                                            Count);
    });
    expectNumbers(Out, prefixSums(Count));
  }
}
