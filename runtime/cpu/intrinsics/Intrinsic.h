// What the definitions of NVVM's intrinsics have in common.
//
// On the CPU device a call to llvm.nvvm.a.b becomes a call to NVVM(a_b). To
// keep clear of the C ABI, i1 is bool; 16-bit floats and short vectors are
// unsigned integers of their width; and a struct result is stored through a
// leading pointer. A trailing Site parameter receives the caller's "file:line".
//
// The definitions are linked into users' device code and run on its threads.
// They hold no state, and may call libc and libm but not libstdc++.

#ifndef CUDASAN_CPU_INTRINSICS_INTRINSIC_H
#define CUDASAN_CPU_INTRINSICS_INTRINSIC_H

#include "runtime/abi/Cpu.h"

#include <stdint.h>

#define NVVM(Name) __cudasan_nvvm_##Name

namespace cudasan::cpu {

inline const abi::CpuThread &self() { return __cudasan_cpu_thread; }
inline uint32_t lane() { return self().Rank % abi::WarpSize; }

inline bool isShared(const void *Pointer) {
  return uintptr_t(Pointer) - uintptr_t(self().SharedWindow) <
         abi::SharedWindowSize;
}

template <typename To, typename From> To bitCast(From Value) {
  return __builtin_bit_cast(To, Value);
}

} // namespace cudasan::cpu

#endif // CUDASAN_CPU_INTRINSICS_INTRINSIC_H
