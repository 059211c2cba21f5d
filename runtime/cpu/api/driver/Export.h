// Exports the functions of the driver API.
//
// The two APIs share their handles, most error numbers and the layout of many
// parameters. So a driver function is written like one of the runtime API, with
// that API's types, and often is one.

#ifndef CUDASAN_CPU_API_DRIVER_EXPORT_H
#define CUDASAN_CPU_API_DRIVER_EXPORT_H

#include "runtime/cpu/api/Entry.h"

#include <cuda.h>

namespace cudasan::cpu::api {

using ExportedFunction = void (*)();

// Needs no mutex.
CUresult toDriverResult(cudaError_t Code);

// Tag gives each export an address of its own, by which the sanitizer tells
// them apart.
template <class Tag, auto Function, bool HasOwnDefaultStream,
          class... Parameters>
CUresult enterDriver(Parameters... Arguments) {
  bool &HasOwn = callingThread().HasOwnDefaultStream;
  const bool Outer = std::exchange(HasOwn, HasOwnDefaultStream);
  const cudaError_t Result =
      callFor(Client::DriverApi, [&] { return Function(Arguments...); });
  HasOwn = Outer;
  return toDriverResult(Result);
}

template <class Tag, auto Function, bool HasOwnDefaultStream, class... Declared,
          class... Taken>
ExportedFunction entryFor(CUresult (*)(Declared...),
                          cudaError_t (*)(Taken...)) {
  static_assert(((sizeof(Declared) == sizeof(Taken)) && ...),
                "the function does not take what <cuda.h> declares");
  return reinterpret_cast<ExportedFunction>(
      enterDriver<Tag, Function, HasOwnDefaultStream, Taken...>);
}

} // namespace cudasan::cpu::api

// An indirect function gives a template's instance a C name, with no need to
// spell out its parameters.
#define EXPORT_AS(Symbol, Type, HasOwnDefaultStream, ...)                      \
  extern "C" {                                                                 \
  [[gnu::used]] static cudasan::cpu::api::ExportedFunction                     \
  __cudasan_find_##Symbol() {                                                  \
    struct Tag;                                                                \
    return cudasan::cpu::api::entryFor<Tag, __VA_ARGS__, HasOwnDefaultStream>( \
        static_cast<Type>(nullptr), __VA_ARGS__);                              \
  }                                                                            \
  [[gnu::visibility("default"), gnu::ifunc("__cudasan_find_" #Symbol)]] void   \
  __cudasan_export_##Symbol() asm(#Symbol);                                    \
  }
#define EXPORT_EXPANDED(Symbol, Suffix, HasOwnDefaultStream, ...)              \
  EXPORT_AS(Symbol##Suffix, decltype(&::Symbol), HasOwnDefaultStream,          \
            __VA_ARGS__)

// Exports a function as the version of Name that <cuda.h> selects.
#define EXPORT(Name, ...) EXPORT_EXPANDED(Name, , false, __VA_ARGS__)
// These two add the form for per-thread default streams.
#define EXPORT_PTDS(Name, ...)                                                 \
  EXPORT(Name, __VA_ARGS__) EXPORT_EXPANDED(Name, _ptds, true, __VA_ARGS__)
#define EXPORT_PTSZ(Name, ...)                                                 \
  EXPORT(Name, __VA_ARGS__) EXPORT_EXPANDED(Name, _ptsz, true, __VA_ARGS__)

#endif // CUDASAN_CPU_API_DRIVER_EXPORT_H
