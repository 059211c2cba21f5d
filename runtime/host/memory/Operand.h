// An array that a library's function reads or writes.

#ifndef CUDASAN_HOST_MEMORY_OPERAND_H
#define CUDASAN_HOST_MEMORY_OPERAND_H

#include "runtime/host/memory/Transfer.h"
#include "runtime/host/support/Addresses.h"

#include <array>
#include <string_view>

namespace cudasan {

// A batch of column-major matrices. A vector is one row.
struct Operand {
  // A parameter on which the extent depends.
  struct Given {
    std::string_view Name;
    int64_t Value;
  };

  std::string_view Name;
  uint64_t Address = 0;
  abi::AccessType Type = abi::AccessType::Read;
  uint64_t ElementSize = 0;
  // In elements. The last column ends after Rows of them.
  uint64_t Rows = 0, Columns = 1, ColumnStride = 0;
  uint64_t Batch = 1, BatchStride = 0;
  // Every element is touched, in the order of the call's stream.
  bool IsDense = false;
  // The function is certain to compute with what some elements hold.
  bool IsUsed = false;
  std::array<Given, 4> Reasons = {};

  // Each runs from the first element to the last.
  uint64_t matrixElements() const {
    return multiplyAdd(Columns - 1, ColumnStride, Rows);
  }
  uint64_t elements() const {
    return multiplyAdd(Batch - 1, BatchStride, matrixElements());
  }
  uint64_t bytes() const { return multiplyAdd(elements(), ElementSize, 0); }

  Span span() const {
    const auto *Begin = reinterpret_cast<const void *>(Address);
    const bool IsPacked = ColumnStride == Rows;
    return {Begin,
            bytes(),
            (IsPacked ? matrixElements() : Rows) * ElementSize,
            IsPacked ? 1 : Columns,
            BatchStride ? Batch : 1,
            ColumnStride * ElementSize,
            BatchStride * ElementSize};
  }
};

} // namespace cudasan

#endif // CUDASAN_HOST_MEMORY_OPERAND_H
