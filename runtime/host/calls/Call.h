// One call of a function in the table: its arguments, and the operands that its
// row makes of them.

#ifndef CUDASAN_HOST_CALLS_CALL_H
#define CUDASAN_HOST_CALLS_CALL_H

#include "runtime/host/calls/Libraries.h"
#include "runtime/host/memory/Operand.h"

#include <cassert>
#include <optional>

namespace cudasan::calls {

// One copy of a library in the process.
struct LoadedLibrary {
  // Null for a query that this version lacks.
  std::vector<std::pair<std::string_view, void *>> Queries;
};

class Call {
public:
  // Words has one for each parameter. A narrow one's upper half is garbage.
  Call(const Function &Row, const LoadedLibrary &In, const uint64_t *Words)
      : Row(Row), In(In), Words(Words) {}

  // The parameter whose name is Head and then Tail, or an empty string. These
  // functions are inlined so that a literal's key is a constant.
  [[gnu::always_inline]] std::string_view
  find(std::string_view Head, std::string_view Tail = {}) const {
    const size_t Index = Row.indexOf(keyOf(Tail, keyOf(Head)));
    return Index < Row.Parameters.size() ? Row.Parameters[Index]
                                         : std::string_view();
  }
  [[gnu::always_inline]] bool has(std::string_view Name) const {
    return !find(Name).empty();
  }

  // Each takes a parameter that the row has.
  [[gnu::always_inline]] uint64_t word(std::string_view Name) const {
    const size_t Index = Row.indexOf(keyOf(Name));
    assert(Index < Row.Parameters.size() && "the row has no such parameter");
    return Words[Index];
  }
  int integer(std::string_view Name) const { return int(word(Name)); }
  [[gnu::always_inline]] int64_t dimension(std::string_view Name) const {
    const uint64_t Word = word(Name);
    return Row.IsWide ? int64_t(Word) : int(Word);
  }
  template <class T = void> T *pointer(std::string_view Name) const {
    return reinterpret_cast<T *>(word(Name));
  }

  // Calls one of Library::Queries. Returns whether it succeeded.
  template <class... Arguments>
  bool ask(std::string_view Query, Arguments... Given) const {
    for (const auto &[Name, Address] : In.Queries)
      if (Name == Query && Address)
        return reinterpret_cast<int (*)(Arguments...)>(Address)(Given...) == 0;
    return false;
  }

  // Leaves out an operand that is empty, or whose elements have no known size.
  void add(const Operand &New);
  // The same for Count elements in a row, whose number follows from Reason.
  void addArray(std::string_view Name, abi::AccessType Type,
                uint64_t ElementSize, uint64_t Count, Operand::Given Reason);
  // The library will touch nothing, as when it refuses an argument.
  void cancel() { IsCancelled = true; }

  Operand *begin() { return Operands.data(); }
  Operand *end() { return begin() + (IsCancelled ? 0 : Count); }

  const Function &Row;
  const LoadedLibrary &In;
  // Unset if it is unknown. Null is the legacy stream.
  std::optional<cudaStream_t> Stream;

private:
  const uint64_t *Words;
  std::array<Operand, 4> Operands;
  size_t Count = 0;
  bool IsCancelled = false;
};

} // namespace cudasan::calls

#endif // CUDASAN_HOST_CALLS_CALL_H
