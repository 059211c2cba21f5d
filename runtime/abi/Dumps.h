// How CUDASAN_DUMP reaches the host: through a log in host memory that the
// device maps, so that the dumps before a fault outlive it.

#ifndef CUDASAN_ABI_DUMPS_H
#define CUDASAN_ABI_DUMPS_H

#include "runtime/abi/Version.h"

#include <stdint.h>

namespace cudasan::abi {

// It is followed by the value's bytes, and then three terminated strings: the
// type table, the file and the expression.
struct alignas(8) DumpEntry {
  // With what follows. It is written last.
  uint32_t EntrySize;
  uint32_t Line;
  uint32_t CopiedSize;
  // The value's address, modulo the size of a poison word.
  uint32_t Misalignment;
  uint32_t Thread[3];
  uint32_t Block[3];
};

struct DumpLog {
  static constexpr uint32_t MaxValueSize = 16U << 10;
  static constexpr uint32_t Capacity = 8U << 20;

  uint64_t HasDropped;
  char Entries[Capacity];
};

// In device memory, since atomics on the host's are slow or missing.
struct DumpCounts {
  uint64_t Asked;
  uint64_t Reserved;
};

constexpr uint32_t AnyIndex = UINT32_MAX;

struct DumpsState {
  DumpLog *Log;
  DumpCounts *Counts;
  uint32_t Limit;
  // Those that may dump, or AnyIndex.
  uint32_t Thread[3];
  uint32_t Block[3];
};

// Declared in <cudasan/cudasan.h>. A call counts as a read of the value.
constexpr char DumpName[] = "__cudasan_dump";
// Defined by a module that calls it.
constexpr char UsesDumpsName[] = CUDASAN_SYMBOL_NAME(uses_dumps);

} // namespace cudasan::abi

#endif // CUDASAN_ABI_DUMPS_H
