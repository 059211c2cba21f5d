// Arithmetic on the addresses and sizes that the program passes.

#ifndef CUDASAN_HOST_SUPPORT_ADDRESSES_H
#define CUDASAN_HOST_SUPPORT_ADDRESSES_H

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

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_ADDRESSES_H
