// Splits a format into its conversions, and has the C library print each.

#include "runtime/cpu/simt/Printf.h"

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace cudasan::cpu::simt {

namespace {
class Formatter {
public:
  Formatter(const char *Format, const void *Arguments)
      : Cursor(Format), Arguments(static_cast<const char *>(Arguments)) {}

  Formatted run() {
    while (*Cursor) {
      if (*Cursor == '%')
        convert();
      else
        Result.Text += *Cursor++;
    }
    return std::move(Result);
  }

private:
  template <class T> T nextArgument() {
    Offset = (Offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    T Value = {};
    if (Arguments)
      std::memcpy(&Value, Arguments + Offset, sizeof(T));
    Offset += sizeof(T);
    ++Result.ArgumentCount;
    return Value;
  }

  std::string takeAnyOf(const char *Characters) {
    const char *Begin = Cursor;
    Cursor += std::strspn(Cursor, Characters);
    return {Begin, Cursor};
  }

  // A width or a precision.
  std::string takeNumber() {
    if (*Cursor != '*')
      return takeAnyOf("0123456789");
    ++Cursor;
    return std::to_string(nextArgument<int32_t>());
  }

  template <class T> void print(const std::string &Conversion) {
    const T Value = nextArgument<T>();
    const int Length = std::snprintf(nullptr, 0, Conversion.c_str(), Value);
    if (Length <= 0)
      return;
    const size_t Start = Result.Text.size();
    Result.Text.resize(Start + Length);
    std::snprintf(&Result.Text[Start], Length + 1, Conversion.c_str(), Value);
  }

  void convert() {
    const char *Begin = Cursor++;
    std::string Prefix = "%" + takeAnyOf("#0- +");
    Prefix += takeNumber();
    if (*Cursor == '.') {
      ++Cursor;
      if (const std::string Precision = takeNumber(); Precision[0] != '-')
        Prefix += "." + Precision;
    }
    const std::string Size = takeAnyOf("hlLjzt");
    const char Type = *Cursor;
    if (Type)
      ++Cursor;

    const auto IsOneOf = [&](const char *Types) {
      return Type && std::strchr(Types, Type);
    };
    if (IsOneOf("diouxX") && (Size.empty() || Size[0] == 'h'))
      print<int32_t>(Prefix + Size + Type);
    else if (IsOneOf("diouxX"))
      print<long long>(Prefix + "ll" + Type);
    else if (IsOneOf("aAeEfFgG"))
      print<double>(Prefix + Type);
    else if (IsOneOf("ps"))
      print<const char *>(Prefix + Type);
    else if (Type == 'c')
      print<int32_t>(Prefix + Type);
    else if (Type == '%')
      Result.Text += '%';
    else
      Result.Text.append(Begin, Cursor);
  }

  const char *Cursor;
  const char *const Arguments;
  size_t Offset = 0;
  Formatted Result;
};
} // namespace

Formatted formatDeviceOutput(const char *Format, const void *Arguments) {
  return Formatter(Format, Arguments).run();
}

} // namespace cudasan::cpu::simt
