// Arithmetic on the addresses and sizes that the program passes.

#ifndef CUDASAN_HOST_SUPPORT_ADDRESSES_H
#define CUDASAN_HOST_SUPPORT_ADDRESSES_H

#include <algorithm>
#include <cstdint>

namespace cudasan {

inline uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

// A * B + Added, or UINT64_MAX if that overflows.
inline uint64_t multiplyAdd(uint64_t A, uint64_t B, uint64_t Added) {
  uint64_t Result = 0;
  return __builtin_mul_overflow(A, B, &Result) ||
                 __builtin_add_overflow(Result, Added, &Result)
             ? UINT64_MAX
             : Result;
}

// Rounds a size for CUDA. The driver gives up a core dump at an allocation of
// over 2 MiB that is not a multiple of 4 KiB.
inline uint64_t dumpableSize(uint64_t Size) {
  constexpr uint64_t Large = 2 << 20, Unit = 4 << 10;
  return Size > Large ? std::max(Size, (Size + Unit - 1) / Unit * Unit) : Size;
}

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_ADDRESSES_H
