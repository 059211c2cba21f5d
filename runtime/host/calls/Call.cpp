#include "runtime/host/calls/Call.h"

#include <algorithm>
#include <cstring>

using namespace cudasan;
using namespace cudasan::calls;

Function::Function(std::string Symbol, std::string_view Names, Step Describe,
                   Step Follow)
    : Symbol(std::move(Symbol)), Name(this->Symbol), Describe(Describe),
      Follow(Follow) {
  // cuBLAS's header adds this to the names that programs use.
  if (const size_t Version = Name.find("_v2"); Version != std::string::npos)
    Name.erase(Version, 3);
  for (size_t At = 0, End = 0; At < Names.size(); At = End + 1) {
    End = std::min(Names.find(' ', At), Names.size());
    Parameters.push_back(Names.substr(At, End - At));
    size_t Slot = Keys.emplace_back(keyOf(Parameters.back())) % Slots.size();
    while (Slots[Slot])
      Slot = (Slot + 1) % Slots.size();
    Slots[Slot] = Keys.size();
  }
}

void Call::add(const Operand &New) {
  if (New.ElementSize && New.Rows && New.Columns && New.Batch)
    Operands.at(Count++) = New;
}

void Call::addArray(std::string_view Name, abi::AccessType Type,
                    uint64_t ElementSize, uint64_t Count,
                    Operand::Given Reason) {
  Operand New = {Name, word(Name), Type, ElementSize, Count};
  New.Reasons = {Reason};
  add(New);
}

uint64_t calls::sizeOfDataType(int Type) {
  // In the order of <library_types.h>, whose later types older toolkits lack.
  constexpr uint8_t Sizes[] = {4, 8, 2, 1,  8, 16, 4, 2, 1, 2, 4,
                               8, 4, 8, 2,  4, 0,  0, 0, 0, 2, 4,
                               2, 4, 8, 16, 8, 16, 1, 1, 1};
  return unsigned(Type) < std::size(Sizes) ? Sizes[Type] : 0;
}

bool calls::isZero(const void *Scalar, uint64_t Size) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, Scalar, Size);
  return Bits << (64 - 8 * Size) << 1 == 0;
}
