/* Tells cudasan what it cannot see for itself, and has it print values. It is
   for C and C++, with any compiler, and does nothing in a program without
   checks. */

#ifndef CUDASAN_CUDASAN_H
#define CUDASAN_CUDASAN_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

/* Turns the named checks off in a kernel or a device function, as in
   CUDASAN_NO_SANITIZE("cuda-uninit", "cuda-race"). */
#if defined(__CUDASAN__) && defined(__CUDA_ARCH__)
#define CUDASAN_NO_SANITIZE(...) __CUDASAN_NO_SANITIZE(__VA_ARGS__)
#define __CUDASAN_NO_SANITIZE(...)                                             \
  __attribute__((annotate("cudasan.no_sanitize:" #__VA_ARGS__)))
#else
#define CUDASAN_NO_SANITIZE(...)
#endif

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

/* The next three are for cuda-uninit, and compile to nothing without it. On the
   host, a call is ordered like a cudaMemcpy in the legacy stream, and waits.
   Memory that the check does not track is ignored. */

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

/* A pool's source is often not compiled by cudasan, so this looks at run time.
 */
static __inline__ __attribute__((__unused__)) void
__cudasan_tell_pool(int IsLive, const void *Begin, size_t Size,
                    const char *Name) {
  void (*Tell)(int, const void *, size_t, const char *);
  static void *Entry;
  void *Found = __atomic_load_n(&Entry, __ATOMIC_RELAXED);
  if (!Found) {
    void *Runtime = dlopen("libcudasan.so", RTLD_NOW | RTLD_NOLOAD);
    Found = Runtime ? dlsym(Runtime, "__cudasan_pool") : Runtime;
    if (!Found)
      Found = &Entry;
    __atomic_store_n(&Entry, Found, __ATOMIC_RELAXED);
  }
  __builtin_memcpy(&Tell, &Found, sizeof Tell);
  if (Found != &Entry)
    Tell(IsLive, Begin, Size, Name);
}

/* Host code has handed out this part of a CUDA allocation. From the first call
   on, only such parts of that allocation may be used. Name may be null. */
static __inline__ __attribute__((__unused__)) void
cudasan_pool_allocate(const void *Begin, size_t Size, const char *Name) {
  __cudasan_tell_pool(1, Begin, Size, Name);
}

/* It has taken the part back. Kernels launched earlier may still use it. */
static __inline__ __attribute__((__unused__)) void
cudasan_pool_free(const void *Begin) {
  __cudasan_tell_pool(0, Begin, 0, "");
}

#if defined(__cplusplus) && defined(__CUDASAN__)
/* cudasan makes it return a description of T. */
template <class T> CUDASAN_ANYWHERE_ const char *__cudasan_type_of() {
  return "";
}
extern "C" void __cudasan_dump_array(const char *Type, const void *Begin,
                                     size_t Count);
#endif

/* In device code, prints the value of an expression of any type. */
#if defined(__CUDASAN__) && defined(__CUDA_ARCH__)
extern "C" __device__ void __cudasan_dump(const void *Begin, size_t Size,
                                          const char *Type, const char *File,
                                          uint32_t Line, const char *Text);
template <class T>
CUDASAN_FUNCTION_ void __cudasan_dump_value(const T &Value, const char *File,
                                            uint32_t Line, const char *Text) {
  __cudasan_dump((const void *)__builtin_addressof(Value), sizeof(T),
                 __cudasan_type_of<T>(), File, Line, Text);
}
/* Clang's threadIdx and its kin have no bytes to print. */
#define CUDASAN_DUMP_BUILTIN_(Name)                                            \
  CUDASAN_FUNCTION_ void __cudasan_dump_value(                                 \
      const __cuda_builtin_##Name##_t &Value, const char *File, uint32_t Line, \
      const char *Text) {                                                      \
    __cudasan_dump_value(uint3{Value.x, Value.y, Value.z}, File, Line, Text);  \
  }
CUDASAN_DUMP_BUILTIN_(threadIdx)
CUDASAN_DUMP_BUILTIN_(blockIdx)
CUDASAN_DUMP_BUILTIN_(blockDim)
CUDASAN_DUMP_BUILTIN_(gridDim)
#undef CUDASAN_DUMP_BUILTIN_
#define CUDASAN_DUMP(...)                                                      \
  __cudasan_dump_value((__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#else
#define CUDASAN_DUMP(...) ((void)(__VA_ARGS__))
#endif

#ifdef __cplusplus
namespace cudasan {
/* In host code, waits for the device and prints elements of its memory. */
template <class T> void dump(const T *Begin, size_t Count) {
#if defined(__CUDASAN__) && !defined(__CUDA_ARCH__)
  __cudasan_dump_array(__cudasan_type_of<T>(), (const void *)Begin, Count);
#else
  (void)Begin, (void)Count;
#endif
}

inline void dump(const void *Begin, size_t Size) {
  dump(static_cast<const unsigned char *>(Begin), Size);
}
} /* namespace cudasan */
#endif

#undef CUDASAN_FUNCTION_
#undef CUDASAN_RANGE_
#undef CUDASAN_ANYWHERE_

#endif /* CUDASAN_CUDASAN_H */
