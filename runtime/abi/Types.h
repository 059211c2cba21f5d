// How the program's types reach the runtime, which prints values by them.
//
// The front end writes a type table, in JSON, as an annotation on a function,
// and the pass moves it into the program. It is {"values": [Member], "types":
// [Type]}, where types refer to each other by index.
//
//   Member  "name", which is empty for a base class; "type"; for a field,
//           "offset" and perhaps "width", in bits; else "spelling", of its type
//   Type    "kind" and "size"; unless it is a record, "spelling"
//
//   kind                       more keys
//   signed, unsigned           for an enum, "names": {number: name}
//   bool, char, bytes
//   float                      "format": float, double, half, bfloat, e4m3,
//   e5m2 pointer                    "stride", or 0 if the pointee has no size
//   array                      "element", "count"
//   record                     "fields": [Member]

#ifndef CUDASAN_ABI_TYPES_H
#define CUDASAN_ABI_TYPES_H

#include "runtime/abi/Version.h"

namespace cudasan::abi {

// On a kernel, for its parameters, and on TypeOfName<T>.
constexpr char TypesAnnotation[] = "cudasan.types:";
// const char *(): the pass makes it return the table of its template argument.
constexpr char TypeOfName[] = "__cudasan_type_of";
// Before a kernel's symbol: the variable that holds its table.
constexpr char KernelTypesPrefix[] = CUDASAN_SYMBOL_NAME(types_);

// Beyond these, a type is of the kind "bytes".
constexpr unsigned MaxTypeDepth = 32;
constexpr unsigned MaxTypes = 512;

} // namespace cudasan::abi

#endif // CUDASAN_ABI_TYPES_H
