/* Lets host and device code tell cuda-uninit about a range of memory. It is for
   C and C++, and compiles to nothing in a build without that check.

   On the host, a call is ordered like a cudaMemcpy in the legacy stream, and
   waits. Memory that the check does not track is ignored. */

#ifndef CUDASAN_CUDASAN_H
#define CUDASAN_CUDASAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CUDASAN_ANYWHERE_ __host__ __device__
#else
#define CUDASAN_ANYWHERE_
#endif

#ifdef __CUDASAN_UNINIT__
#ifdef __cplusplus
extern "C"
#endif
    CUDASAN_ANYWHERE_ void __cudasan_range(uint32_t Request, const void *Begin,
                                           size_t Size);
#define CUDASAN_RANGE_(Request, Begin, Size)                                   \
  __cudasan_range(Request, Begin, Size)
#else
#define CUDASAN_RANGE_(Request, Begin, Size) ((void)(Begin), (void)(Size))
#endif

#define CUDASAN_FUNCTION_                                                      \
  static __inline__                                                            \
      __attribute__((__always_inline__, __unused__)) CUDASAN_ANYWHERE_

/* The bytes count as written, whatever they hold. */
CUDASAN_FUNCTION_ void cudasan_mark_written(const void *Begin, size_t Size) {
  CUDASAN_RANGE_(0, Begin, Size);
}

/* The bytes count as unwritten. Under the check, their values are lost. */
CUDASAN_FUNCTION_ void cudasan_mark_unwritten(void *Begin, size_t Size) {
  CUDASAN_RANGE_(1, Begin, Size);
}

/* Reports an uninitialized read at the first unwritten byte, if any. */
CUDASAN_FUNCTION_ void cudasan_assert_written(const void *Begin, size_t Size) {
  CUDASAN_RANGE_(2, Begin, Size);
}

#undef CUDASAN_FUNCTION_
#undef CUDASAN_RANGE_
#undef CUDASAN_ANYWHERE_

#endif /* CUDASAN_CUDASAN_H */
