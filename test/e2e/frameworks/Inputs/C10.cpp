// A stand-in for the parts of PyTorch's libc10.so and libc10_cuda.so that
// cudasan hooks, with their symbols. Its pool has blocks of one size.

#include <cstdint>
#include <cuda_runtime_api.h>
#include <memory>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
namespace c10 {

struct Device {
  int8_t Type = 1, Index = 0;
};

void reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t, Device)
#ifdef CORE
    {}
#else
    ;

namespace cuda {

struct CUDAStream {
  Device On;
  int64_t Id = 0;
  cudaStream_t stream() const;
};
cudaStream_t CUDAStream::stream() const {
  return reinterpret_cast<cudaStream_t>(Id);
}
CUDAStream getCurrentCUDAStream(int8_t) { return {}; }

constexpr int64_t BlockSize = 512, SegmentSize = 1 << 16;
static std::vector<char *> FreeBlocks;

extern "C" char *takeSegment(size_t Size);

struct Allocator {
  virtual ~Allocator() = default;
  // Like a DataPtr, the result is returned in memory.
  virtual std::unique_ptr<char> allocate(size_t) {
    if (char *Segment = FreeBlocks.empty() ? takeSegment(SegmentSize) : nullptr)
      for (int64_t End = SegmentSize; End; End -= BlockSize)
        FreeBlocks.push_back(Segment + End - BlockSize);
    char *Block = FreeBlocks.back();
    FreeBlocks.pop_back();
    reportMemoryUsageToProfiler(Block, BlockSize, 0, 0, {});
    return std::unique_ptr<char>(Block);
  }
};

namespace CUDACachingAllocator {
static Allocator Native;
Allocator *allocator = &Native;
} // namespace CUDACachingAllocator

extern "C" char *takeBlock(size_t Size) {
  return CUDACachingAllocator::allocator->allocate(Size).release();
}

extern "C" void returnBlock(char *Block) {
  reportMemoryUsageToProfiler(Block, -BlockSize, 0, 0, {});
  FreeBlocks.push_back(Block);
}

} // namespace cuda
#endif

} // namespace c10
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
