// A byte-exact model of which memory is written, and of which unwritten reads
// cuda-uninit may miss. docs/blind-spots.md lists those.

#ifndef CUDASAN_TEST_E2E_UNINIT_INPUTS_MODEL_H
#define CUDASAN_TEST_E2E_UNINIT_INPUTS_MODEL_H

#include <algorithm>
#include <cstdint>
#include <vector>

constexpr uint8_t patternAt(int Offset) { return 0x7FF57FE5 >> Offset % 4 * 8; }

enum class Verdict { Legal, MustReport, MayMiss };

class Model {
public:
  /// In shared and local memory, any store may be wide, and a word in which the
  /// pattern was stored stays legal for the rest of the launch.
  Model(int Size, bool IsOnChip)
      : Bytes(Size), IsOnChip(IsOnChip), Grain(IsOnChip ? 4 : 1) {}

  /// A kernel has stored this many bytes at once, somewhere in the object.
  void widen(int Width) { Grain = std::max(Grain, std::min(Width, 4)); }

  void write(int Offset, const uint8_t *Data, int Size) {
    for (int I = 0; I < Size; ++I)
      set(Offset + I, State::Written, Data[I]);
  }

  void copy(int Offset, const Model &From, int FromOffset, int Size) {
    bool KeepsPhase = (Offset - FromOffset) % 4 == 0;
    for (int I = 0; I < Size; ++I) {
      const Byte &Source = From.Bytes[FromOffset + I];
      int Unit = (Offset + I) / Grain * Grain;
      bool CoversUnit = Offset <= Unit && Unit + Grain <= Offset + Size;
      if (Source.Is == State::Written)
        set(Offset + I, State::Written, Source.Value);
      else if (KeepsPhase && CoversUnit &&
               From.judge(FromOffset + I, 1) == Verdict::MustReport)
        set(Offset + I, State::Unwritten, 0);
      else
        set(Offset + I, State::Hidden, 0);
    }
  }

  /// Judges an aligned read.
  Verdict judge(int Offset, int Width) const {
    if (all(Offset, Width, [](Byte B) { return B.Is == State::Written; }))
      return Verdict::Legal;
    int Unit = std::clamp(Width, Grain, 4);
    for (int At = Offset / Unit * Unit; At < Offset + Width; At += Unit)
      if (all(At, Unit, [](Byte B) {
            return B.Is == State::Unwritten && !B.HeldPattern;
          }))
        return Verdict::MustReport;
    return Verdict::MayMiss;
  }

  /// Whether no operation has touched the words of a read.
  bool isPristine(int Offset, int Width) const {
    return all(Offset / 4 * 4, std::max(Width, 4),
               [](Byte B) { return !B.WasTouched; });
  }

  /// The value of a legal read.
  __uint128_t value(int Offset, int Width) const {
    __uint128_t Value = 0;
    for (int I = Width - 1; I >= 0; --I)
      Value = Value << 8 | Bytes[Offset + I].Value;
    return Value;
  }

  int size() const { return Bytes.size(); }

private:
  /// A hidden byte is unwritten, but a copy has made it pass for written.
  enum class State { Unwritten, Written, Hidden };

  struct Byte {
    State Is = State::Unwritten;
    uint8_t Value = 0;
    bool WasTouched = false;
    bool HeldPattern = false;
  };

  template <typename Test> bool all(int Offset, int Size, Test Holds) const {
    return std::all_of(&Bytes[Offset], &Bytes[Offset] + Size, Holds);
  }

  void set(int Offset, State Is, uint8_t Value) {
    Byte &B = Bytes[Offset];
    bool MayBePattern = Is == State::Hidden ||
                        (Is == State::Written && Value == patternAt(Offset));
    B = {Is, Value, true, B.HeldPattern || (IsOnChip && MayBePattern)};
  }

  std::vector<Byte> Bytes;
  bool IsOnChip;
  int Grain;
};

#endif
