// nvcc's __nv_atomic_ built-ins. Each has system scope, which includes the
// scope that was asked for.

#ifndef CUDASAN_NVCC_ATOMICS_H
#define CUDASAN_NVCC_ATOMICS_H

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define CUDASAN_ATOMIC static inline __device__ __attribute__((always_inline))

namespace __cudasan {
// The types by which the toolkit's atomic functions know T.
template <class T, int Size = sizeof(T)> struct Word;
template <class T> struct Word<T, 4> {
  typedef unsigned Bits;
  typedef Bits Sum;
  typedef decltype(T() + 0) Ordered;
};
template <class T> struct Word<T, 8> {
  typedef unsigned long long Bits;
  typedef Bits Sum;
  typedef decltype(T() + 0LL) Ordered;
};
template <> struct Word<float> {
  typedef unsigned Bits;
  typedef float Sum;
};
template <> struct Word<double> {
  typedef unsigned long long Bits;
  typedef double Sum;
};

// Keeps an argument from taking part in deduction.
template <class T> struct Plain {
  typedef __remove_cv(T) Type;
};

// Clang drops the order and scope of a read-modify-write, so a relaxed one of
// the toolkit's runs between fences.
struct Fences {
  __device__ explicit Fences(int __order) : __order(__order) {
    if (__order >= __ATOMIC_RELEASE)
      __threadfence_system();
  }
  __device__ ~Fences() {
    if (__order != __ATOMIC_RELAXED && __order != __ATOMIC_RELEASE)
      __threadfence_system();
  }
  int __order;
};
} // namespace __cudasan

#define CUDASAN_VALUE typename __cudasan::Plain<T>::Type

#define CUDASAN_UPDATE(Name, Function, Kind, Operand)                          \
  template <class T>                                                           \
  CUDASAN_ATOMIC CUDASAN_VALUE Name(T *__p, CUDASAN_VALUE __v, int __order,    \
                                    int = 0) {                                 \
    typedef typename __cudasan::Word<CUDASAN_VALUE>::Kind __word;              \
    const __cudasan::Fences __fences(__order);                                 \
    const __word __w = __builtin_bit_cast(__word, __v);                        \
    return __builtin_bit_cast(CUDASAN_VALUE,                                   \
                              Function((__word *)__p, Operand));               \
  }
#define CUDASAN_UPDATES(Name, Function, Kind, Operand)                         \
  CUDASAN_UPDATE(__nv_atomic_fetch_##Name, Function, Kind, Operand)            \
  template <class T>                                                           \
  CUDASAN_ATOMIC void __nv_atomic_##Name(T *__p, CUDASAN_VALUE __v,            \
                                         int __order, int = 0) {               \
    __nv_atomic_fetch_##Name(__p, __v, __order);                               \
  }
CUDASAN_UPDATES(add, atomicAdd_system, Sum, __w)
CUDASAN_UPDATES(sub, atomicAdd_system, Sum, -__w)
CUDASAN_UPDATES(and, atomicAnd_system, Bits, __w)
CUDASAN_UPDATES(or, atomicOr_system, Bits, __w)
CUDASAN_UPDATES(xor, atomicXor_system, Bits, __w)
CUDASAN_UPDATES(min, atomicMin_system, Ordered, __w)
CUDASAN_UPDATES(max, atomicMax_system, Ordered, __w)
CUDASAN_UPDATE(__nv_atomic_exchange_n, atomicExch_system, Bits, __w)

template <class T>
CUDASAN_ATOMIC void __nv_atomic_exchange(T *__p, CUDASAN_VALUE *__v,
                                         CUDASAN_VALUE *__old, int __order,
                                         int = 0) {
  *__old = __nv_atomic_exchange_n(__p, *__v, __order);
}

template <class T>
CUDASAN_ATOMIC void __nv_atomic_load(T *__p, CUDASAN_VALUE *__v, int __order,
                                     int = 0) {
  __atomic_load(__p, __v, __order);
}

template <class T>
CUDASAN_ATOMIC CUDASAN_VALUE __nv_atomic_load_n(T *__p, int __order, int = 0) {
  CUDASAN_VALUE __v;
  __atomic_load(__p, &__v, __order);
  return __v;
}

template <class T>
CUDASAN_ATOMIC void __nv_atomic_store(T *__p, CUDASAN_VALUE *__v, int __order,
                                      int = 0) {
  __atomic_store(__p, __v, __order);
}

template <class T>
CUDASAN_ATOMIC void __nv_atomic_store_n(T *__p, CUDASAN_VALUE __v, int __order,
                                        int = 0) {
  __atomic_store(__p, &__v, __order);
}

template <class T>
CUDASAN_ATOMIC bool
__nv_atomic_compare_exchange(T *__p, CUDASAN_VALUE *__expected,
                             CUDASAN_VALUE *__v, bool, int __success,
                             int __failure, int = 0) {
  return __atomic_compare_exchange(__p, __expected, __v, false, __success,
                                   __failure);
}

template <class T>
CUDASAN_ATOMIC bool
__nv_atomic_compare_exchange_n(T *__p, CUDASAN_VALUE *__expected,
                               CUDASAN_VALUE __v, bool, int __success,
                               int __failure, int = 0) {
  return __atomic_compare_exchange(__p, __expected, &__v, false, __success,
                                   __failure);
}

CUDASAN_ATOMIC void __nv_atomic_thread_fence(int __order, int = 0) {
  if (__order != __ATOMIC_RELAXED)
    __threadfence_system();
}

#undef CUDASAN_ATOMIC
#undef CUDASAN_UPDATE
#undef CUDASAN_UPDATES
#undef CUDASAN_VALUE

#endif // CUDASAN_NVCC_ATOMICS_H
