#include "runtime/host/report/TypedValuePrinter.h"

#include "runtime/host/support/Text.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

using namespace cudasan;

static std::vector<Member> readMembers(const nlohmann::json &List) {
  std::vector<Member> Members;
  for (const nlohmann::json &M : List)
    Members.push_back({M.at("name"), M.at("type"), M.value("spelling", ""),
                       M.value("offset", uint64_t(0)), M.value("width", 0U)});
  return Members;
}

static ValueType readType(const nlohmann::json &T) {
  // A report may come after static objects have been destroyed.
  const std::map<std::string, ValueType::Family> Families = {
      {"bytes", ValueType::Bytes},       {"signed", ValueType::Signed},
      {"unsigned", ValueType::Unsigned}, {"bool", ValueType::Bool},
      {"char", ValueType::Char},         {"float", ValueType::Float},
      {"pointer", ValueType::Pointer},   {"array", ValueType::Array},
      {"record", ValueType::Record}};
  return {Families.at(T.at("kind")),
          T.at("size"),
          T.value("spelling", ""),
          T.value("format", ""),
          T.value("names", std::map<std::string, std::string>()),
          T.value("stride", uint64_t(0)),
          T.value("count", uint64_t(0)),
          T.value("element", size_t(0)),
          readMembers(T.value("fields", nlohmann::json::array()))};
}

// Unchecked code may have written over the table on the device.
std::optional<TypeTable> TypeTable::parse(std::string_view Text) try {
  const nlohmann::json Root = nlohmann::json::parse(Text);
  TypeTable Table = {readMembers(Root.at("values")), {}};
  for (const nlohmann::json &T : Root.at("types"))
    Table.Types.push_back(readType(T));
  return Table;
} catch (const std::exception &) {
  return std::nullopt;
}

template <class Real, class... Style>
static std::string formatReal(Real Number, Style... Manner) {
  char Buffer[32];
  return {Buffer,
          std::to_chars(Buffer, std::end(Buffer), Number, Manner...).ptr};
}

template <class Real> static std::string formatIeee(uint64_t Bits) {
  Real Number = 0;
  std::memcpy(&Number, &Bits, sizeof Number);
  return formatReal(Number);
}

static double decodeSmallFloat(uint64_t Bits, int ExponentBits,
                               int FractionBits) {
  const int Top = (1 << ExponentBits) - 1, One = 1 << FractionBits;
  const int Exponent = int(Bits >> FractionBits) & Top;
  const int Fraction = int(Bits) & (One - 1);
  // e4m3 has no infinities, and one NaN.
  if (Exponent == Top && (ExponentBits != 4 || Fraction == One - 1))
    return Fraction ? NAN : INFINITY;
  return std::ldexp(Exponent ? One + Fraction : Fraction,
                    std::max(Exponent, 1) - Top / 2 - FractionBits);
}

static std::string formatFloat(const ValueType &T, uint64_t Bits) {
  if (T.Size > 2)
    return T.Size == 4 ? formatIeee<float>(Bits) : formatIeee<double>(Bits);
  const int Width = int(T.Size) * 8;
  const int ExponentBits = T.Format == "bfloat" ? 8 : 5 - (T.Format == "e4m3");
  const double Magnitude =
      decodeSmallFloat(Bits, ExponentBits, Width - 1 - ExponentBits);
  // Five digits tell any two 16-bit or 8-bit floats apart.
  return formatReal(Bits >> (Width - 1) ? -Magnitude : Magnitude,
                    std::chars_format::general, 5);
}

static std::string formatScalar(const ValueType &T, uint64_t Bits,
                                unsigned Width) {
  if (T.Kind == ValueType::Float)
    return formatFloat(T, Bits);
  if (T.Kind == ValueType::Pointer)
    return Bits ? hex(Bits) : "nullptr";
  if (T.Kind == ValueType::Bool && Bits <= 1)
    return Bits ? "true" : "false";
  const std::string Number =
      T.Kind == ValueType::Signed || T.Kind == ValueType::Char
          ? std::to_string(int64_t(Bits << (64 - Width)) >> (64 - Width))
          : std::to_string(Bits);
  if (T.Kind == ValueType::Char && ' ' <= Bits && Bits <= '~')
    return Number + " '" + char(Bits) + "'";
  const auto Named = T.Enumerators.find(Number);
  return Named == T.Enumerators.end() ? Number : Named->second;
}

// Prints the bytes as one hexadecimal number, which suits __int128.
static std::string formatOpaque(std::string_view Data) {
  if (Data.empty() || Data.size() > 16)
    return "<" + counted(Data.size(), "byte") + ">";
  std::string Text;
  for (const unsigned char Byte : Data)
    Text.insert(0, hex(0x100 + Byte).substr(3));
  return "0x" + Text;
}

static std::string formatLeaf(const ValueType &T, const Member &M,
                              const ValueBytes &Bytes) {
  const uint64_t Width =
      M.BitWidth ? std::min<uint64_t>(M.BitWidth, T.Size * 8) : T.Size * 8;
  const uint64_t First = M.BitOffset / 8, End = (M.BitOffset + Width + 7) / 8;
  if (End > Bytes.Data.size())
    return "<dropped>";
  for (uint64_t At = First; At < End && !Bytes.Unwritten.empty(); ++At)
    if (Bytes.Unwritten[At])
      return "<unwritten>";
  if (T.Kind == ValueType::Bytes)
    return formatOpaque(Bytes.Data.substr(First, End - First));
  uint64_t Bits = 0;
  for (uint64_t I = 0, At = M.BitOffset; I < Width; ++I, ++At)
    Bits |= uint64_t(Bytes.Data[At / 8] >> At % 8 & 1) << I;
  return formatScalar(T, Bits, Width);
}

// A base class's fields, and an anonymous struct's, count as the record's own.
static void addFields(const TypeTable &Table, const Member &M,
                      const ValueBytes &Bytes, uint64_t MaxElements,
                      std::vector<std::string> &Parts) {
  for (Member Field : Table.Types.at(M.Type).Fields) {
    Field.BitOffset += M.BitOffset;
    if (Field.Name.empty())
      addFields(Table, Field, Bytes, MaxElements, Parts);
    else
      Parts.push_back(Field.Name + " = " +
                      Table.format(Field, Bytes, MaxElements));
  }
}

std::string TypeTable::format(const Member &M, const ValueBytes &Bytes,
                              uint64_t MaxElements) const {
  const ValueType &T = Types.at(M.Type);
  if (T.Kind != ValueType::Array && T.Kind != ValueType::Record)
    return formatLeaf(T, M, Bytes);
  if (M.BitOffset / 8 >= Bytes.Data.size())
    return "<dropped>";
  std::vector<std::string> Parts;
  addFields(*this, M, Bytes, MaxElements, Parts);
  Member Element = {"", T.Element, "", M.BitOffset};
  for (uint64_t I = 0; I < T.Count; ++I) {
    if (I == MaxElements || Element.BitOffset / 8 >= Bytes.Data.size()) {
      Parts.push_back("<" + std::to_string(T.Count - I) + " more dropped>");
      break;
    }
    Parts.push_back(format(Element, Bytes, MaxElements));
    Element.BitOffset += Types.at(T.Element).Size * 8;
  }
  return "{" + join(Parts, ", ") + "}";
}
