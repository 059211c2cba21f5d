// The few machine operations that the device runtime uses.

#ifndef CUDASAN_DEVICE_INTRINSICS_H
#define CUDASAN_DEVICE_INTRINSICS_H

#include "runtime/abi/Device.h"

#define CUDASAN_GLOBAL __attribute__((address_space(1)))
#define CUDASAN_INLINE __attribute__((always_inline))
#define CUDASAN_COLD __attribute__((noinline, cold))

namespace cudasan::device {

template <class T> CUDASAN_GLOBAL T *asGlobal(T *Pointer) {
  return (CUDASAN_GLOBAL T *)Pointer;
}

// For the atomic builtins, which take plain pointers.
template <class To, class T> To *asGeneric(CUDASAN_GLOBAL T *Pointer) {
  return (To *)(T *)Pointer;
}

// Reads the shadow table through the L1 cache. A stale entry only sends the
// access to the slow path.
struct CachedReader {
  static const abi::ShadowEntry *read(const abi::ShadowEntry *const *Word) {
    return *asGlobal(Word);
  }
  static abi::ShadowEntry read(const abi::ShadowEntry *Entry) {
    const abi::BoundsPair Pair =
        *asGlobal(reinterpret_cast<const abi::BoundsPair *>(Entry));
    return {Pair[0], Pair[1]};
  }
};

// Sees what the host wrote after the kernel started.
struct FreshReader {
  static const abi::ShadowEntry *
  read(const abi::ShadowEntry *const volatile *Word) {
    return *asGlobal(Word);
  }
  static abi::ShadowEntry read(const abi::ShadowEntry *Entry) {
    const abi::BoundsPair Pair =
        *asGlobal(reinterpret_cast<const volatile abi::BoundsPair *>(Entry));
    return {Pair[0], Pair[1]};
  }
};

inline bool isLocal(int64_t Address) {
  return __nvvm_isspacep_local(reinterpret_cast<const void *>(Address));
}

// Whether the address lies in this block's shared or this thread's local
// memory, which have no shadow.
inline bool isOnChipOrLocal(int64_t Address) {
  const auto *Pointer = reinterpret_cast<const void *>(Address);
  return __nvvm_isspacep_shared(Pointer) || __nvvm_isspacep_local(Pointer);
}

inline bool isParameter(uint64_t Address) {
  uint32_t Is = 0;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(Is)
      : "l"(Address));
  return Is;
}

// Reads one byte, or faults if the device cannot reach it.
inline uint32_t touch(uint64_t Address) {
  uint32_t Byte = 0;
  asm volatile("ld.volatile.u8 %0, [%1]; // cudasan probe"
               : "=r"(Byte)
               : "l"(Address));
  return Byte;
}

// The word must not be read in any way that would cache it.
inline uint32_t loadPastCache(const CUDASAN_GLOBAL volatile uint32_t &From) {
  uint32_t Word = 0;
  asm volatile("ld.global.L1::no_allocate.u32 %0, [%1];"
               : "=r"(Word)
               : "l"(&From));
  return Word;
}

inline uint32_t dynamicSharedSize() {
  uint32_t Bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(Bytes));
  return Bytes;
}

inline void sleepNanoseconds(unsigned Count) {
  asm volatile("nanosleep.u32 %0;" ::"r"(Count));
}

} // namespace cudasan::device

#endif // CUDASAN_DEVICE_INTRINSICS_H
