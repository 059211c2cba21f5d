// An array that owns exactly one allocation.

#ifndef CUDASAN_BENCHMARKS_HARNESS_DEVICEARRAY_H
#define CUDASAN_BENCHMARKS_HARNESS_DEVICEARRAY_H

#include "Status.h"

#include <vector>

namespace bench {

/// The number of blocks that covers \p Size elements.
constexpr unsigned divideCeil(unsigned Size, unsigned PerBlock) {
  return (Size + PerBlock - 1) / PerBlock;
}

template <typename T, typename Generator>
__global__ void generateElements(T *Data, unsigned Size, Generator ValueAt) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Size)
    Data[I] = ValueAt(I);
}

/// The bytes that the program itself has asked for.
inline size_t AllocatedBytes = 0;
inline bool AllocatesInStream = false;

/// Asks for an array as cudaMalloc leaves it.
struct Unfilled {};

template <typename T> class DeviceArray {
public:
  DeviceArray(unsigned Size, Unfilled) : Size(Size) {
    CHECK_CUDA(AllocatesInStream
                   ? cudaMallocAsync(&Data, Size * sizeof(T), nullptr)
                   : cudaMalloc(&Data, Size * sizeof(T)));
    AllocatedBytes += Size * sizeof(T);
  }
  /// Every byte starts as \p FillByte. The default makes a float NaN, so an
  /// element that no kernel wrote fails its check.
  explicit DeviceArray(unsigned Size, int FillByte = 0xFF)
      : DeviceArray(Size, Unfilled{}) {
    CHECK_CUDA(cudaMemset(Data, FillByte, Size * sizeof(T)));
  }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { CHECK_CUDA(cudaFree(Data)); }

  T *data() const { return Data; }
  unsigned size() const { return Size; }

  /// Sets element I to ValueAt(I), on the device, but for the last \p Skipped.
  template <typename Generator>
  void generate(Generator ValueAt, unsigned Skipped = 0) {
    constexpr unsigned BlockSize = 256;
    generateElements<<<divideCeil(Size, BlockSize), BlockSize>>>(
        Data, Size - Skipped, ValueAt);
    CHECK_CUDA(cudaGetLastError());
  }

  std::vector<T> download(unsigned First, unsigned Count) const {
    std::vector<T> Host(Count);
    CHECK_CUDA(cudaMemcpy(Host.data(), Data + First, Count * sizeof(T),
                          cudaMemcpyDeviceToHost));
    return Host;
  }

private:
  T *Data = nullptr;
  unsigned Size;
};

} // namespace bench

#endif // CUDASAN_BENCHMARKS_HARNESS_DEVICEARRAY_H
