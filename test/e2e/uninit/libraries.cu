// CUB is silent on padding, partial tiles and unwritten temporary storage, and
// sorting unwritten keys is reported. This is a slice of all-libraries.cu.
// RUN: %compile -O2 %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t keys 2>&1 | FileCheck %s --check-prefix=KEYS

#include "Inputs/Elements.h"
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

// The report must come from the sort, and not from the check of its result.
// KEYS: ERROR: CudaSanitizer: uninitialized-read
// KEYS: DeviceMergeSort{{.*}}<<<
SCENARIO(keys) {
  for (int Count : Counts) {
    uint8_t *Keys = elements<uint8_t>(Count, Bug ? Count / 2 : 0);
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
