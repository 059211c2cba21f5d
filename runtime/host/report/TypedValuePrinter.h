// Prints the program's values by their types (see runtime/abi/Types.h).

#ifndef CUDASAN_HOST_REPORT_TYPEDVALUEPRINTER_H
#define CUDASAN_HOST_REPORT_TYPEDVALUEPRINTER_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cudasan {

struct Member {
  std::string Name;
  size_t Type = 0;
  std::string Spelling = {};
  uint64_t BitOffset = 0;
  // Zero unless it is a bit-field.
  unsigned BitWidth = 0;
};

struct ValueType {
  enum Family : uint8_t {
    Bytes,
    Signed,
    Unsigned,
    Bool,
    Char,
    Float,
    Pointer,
    Array,
    Record
  };

  Family Kind = Bytes;
  uint64_t Size = 0;
  std::string Spelling, Format;
  std::map<std::string, std::string> Enumerators;
  uint64_t Stride = 0, Count = 0;
  size_t Element = 0;
  std::vector<Member> Fields;
};

// A copy of memory. It may end before the values in it do.
struct ValueBytes {
  std::string_view Data;
  // A flag for each byte, unless it is empty.
  std::vector<bool> Unwritten = {};
};

struct TypeTable {
  // Empty if Text is not a table.
  static std::optional<TypeTable> parse(std::string_view Text);

  // What lies at M's offset in Bytes, like a C initializer. An array with more
  // than MaxElements is cut short, with a note.
  std::string format(const Member &M, const ValueBytes &Bytes,
                     uint64_t MaxElements) const;

  std::vector<Member> Values;
  std::vector<ValueType> Types;
};

} // namespace cudasan

#endif // CUDASAN_HOST_REPORT_TYPEDVALUEPRINTER_H
