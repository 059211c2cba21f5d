// The table of the library functions whose operands are checked. Each row is
// taken from the library's header and manual.

#ifndef CUDASAN_HOST_CALLS_LIBRARIES_H
#define CUDASAN_HOST_CALLS_LIBRARIES_H

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudasan::calls {

class Call;

// FNV-1a. A row asks for dozens of parameters at each call, mostly by literals,
// whose keys are constants.
constexpr uint64_t keyOf(std::string_view Name,
                         uint64_t OfHead = 0xCBF29CE484222325) {
  for (const char Letter : Name)
    OfHead = (OfHead ^ uint8_t(Letter)) * 0x100000001B3;
  return OfHead;
}

struct Function {
  using Step = void (*)(Call &);

  // Names has the parameters that are integers or pointers, as the header names
  // them, with spaces between. It must be a literal.
  Function(std::string Symbol, std::string_view Names, Step Describe,
           Step Follow = nullptr);

  // The number of the parameter with that key, or the count of parameters.
  size_t indexOf(uint64_t Key) const {
    size_t Slot = Key % Slots.size();
    while (Slots[Slot] && Keys[Slots[Slot] - 1] != Key)
      Slot = (Slot + 1) % Slots.size();
    return Slots[Slot] ? Slots[Slot] - 1 : Keys.size();
  }

  std::string Symbol;
  // As the program's source has it.
  std::string Name;
  std::vector<std::string_view> Parameters;
  // Adds the call's operands. May be null.
  Step Describe;
  // Runs after a call that succeeded. May be null.
  Step Follow;
  // The size of an operand's elements, unless a parameter gives their type.
  uint8_t ReadSize = 0, WrittenSize = 0;
  // That of alpha's real part.
  uint8_t ScalarSize = 0;
  // Its dimensions have 64 bits.
  bool IsWide = false;

private:
  std::vector<uint64_t> Keys;
  // A hash table of indices into Keys, counted from 1.
  std::array<uint8_t, 128> Slots = {};
};

struct Library {
  // What a call that is skipped returns.
  int InvalidValue;
  // The library's functions that the rows call, with Call::ask.
  std::vector<std::string_view> Queries;
  std::vector<Function> Functions;
};

Library cublas();
Library cublasLt();
Library cufft();
Library curand();
Library nccl();

// For a cudaDataType. Zero if it is unknown, or is not whole bytes.
uint64_t sizeOfDataType(int Type);
// Whether the real part of a scalar in host memory is zero, of either sign.
bool isZero(const void *Scalar, uint64_t Size);

} // namespace cudasan::calls

#endif // CUDASAN_HOST_CALLS_LIBRARIES_H
