// Thrust and CUB are silent on padding, bytes, halves, partial tiles and
// unwritten temporary storage. Each element type is a program of its own.
// REQUIRES: all-libraries
// RUN: %compile -O2 -DELEMENT=Padded %s -o %t.padded
// RUN: %t.padded 2>&1 | %passed
// RUN: %compile -O2 -DELEMENT=uint8_t %s -o %t.byte
// RUN: %t.byte 2>&1 | %passed
// RUN: not %t.byte radixSort 2>&1 | FileCheck %s
// RUN: %compile -O2 -DELEMENT=__half %s -o %t.half
// RUN: %t.half 2>&1 | %passed
// RUN: not %t.half radixSort 2>&1 | FileCheck %s

#include "Inputs/Elements.h"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#ifndef ELEMENT
#define ELEMENT Padded
#endif
using T = ELEMENT;

// A struct cannot be the key of a radix sort, so it rides along as the value.
using Key = std::conditional_t<std::is_same_v<T, Padded>, uint8_t, T>;

// CHECK: ERROR: CudaSanitizer: uninitialized-read
// CHECK: DeviceRadixSort{{.*}}<<<
SCENARIO(radixSort) {
  for (int Count : Counts) {
    Key *Keys = elements<Key>(Count, Bug ? Count : 0),
        *SortedKeys = fresh<Key>(Count);
    T *Values = elements<T>(Count), *SortedValues = fresh<T>(Count);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceRadixSort::SortPairs(Storage, Size, Keys, SortedKeys,
                                             Values, SortedValues, Count);
    });
    expectNumbers(SortedKeys, sorted(Count));
    expectNumbers(SortedValues, sorted(Count));
  }
}

SCENARIO(mergeSort) {
  for (int Count : Counts) {
    T *Data = elements<T>(Count);
    thrust::sort(thrust::device, Data, Data + Count, Less());
    expectNumbers(Data, sorted(Count));
  }
}

SCENARIO(scans) {
  for (int Count : Counts) {
    T *In = elements<T>(Count), *Inclusive = fresh<T>(Count),
      *Exclusive = fresh<T>(Count);
    thrust::inclusive_scan(thrust::device, In, In + Count, Inclusive, Add());
    expectNumbers(Inclusive, prefixSums(Count));
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceScan::ExclusiveScan(Storage, Size, In, Exclusive, Add(),
                                            zero<T>(), Count);
    });
    expectNumbers(Exclusive + 1, prefixSums(Count - 1));
  }
}

SCENARIO(reductions) {
  for (int Count : Counts) {
    T *In = elements<T>(Count), *Out = fresh<T>(1);
    int Total = prefixSums(Count).back();
    EXPECT(number(thrust::reduce(thrust::device, In, In + Count, zero<T>(),
                                 Add())) == Total);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceReduce::Reduce(Storage, Size, In, Out, Count, Add(),
                                       zero<T>());
    });
    expectNumbers(Out, {Total});
  }
}

SCENARIO(selections) {
  for (int Count : Counts) {
    T *In = elements<T>(Count), *ByThrust = fresh<T>(Count),
      *ByCub = fresh<T>(Count);
    std::vector<int> Odd = oddNumbers(Count);
    int OddCount = Odd.size(), *Selected = fresh(1);
    EXPECT(thrust::copy_if(thrust::device, In, In + Count, ByThrust, IsOdd()) ==
           ByThrust + OddCount);
    expectNumbers(ByThrust, Odd);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceSelect::If(Storage, Size, In, ByCub, Selected, Count,
                                   IsOdd());
    });
    EXPECT(fetch(Selected) == OddCount);
    expectNumbers(ByCub, Odd);
  }
}

struct Equal {
  __device__ bool operator()(const T &A, const T &B) const {
    return number(A) == number(B);
  }
};

SCENARIO(reductionsByKey) {
  for (int Count : Counts) {
    std::vector<int> Unique, Sums;
    for (int First = 0; First < Count; First += 3) {
      Unique.push_back(numberAt(First));
      Sums.push_back(numberAt(First) * std::min(3, Count - First) % 256);
    }
    int RunCount = Unique.size(), *Runs = fresh(1);

    T *In = elements<T>(Count), *Keys = fresh<T>(Count),
      *Values = fresh<T>(Count);
    auto Ends = thrust::reduce_by_key(thrust::device, In, In + Count, In, Keys,
                                      Values, Equal(), Add());
    EXPECT(Ends.first == Keys + RunCount);
    expectNumbers(Keys, Unique);
    expectNumbers(Values, Sums);

    Key *CubIn = elements<Key>(Count), *CubKeys = fresh<Key>(Count);
    Values = fresh<T>(Count);
    withStorage([&](void *Storage, size_t &Size) {
      return cub::DeviceReduce::ReduceByKey(Storage, Size, CubIn, CubKeys, In,
                                            Values, Runs, Add(), Count);
    });
    EXPECT(fetch(Runs) == RunCount);
    expectNumbers(CubKeys, Unique);
    expectNumbers(Values, Sums);
  }
}
