#include "driver/runs/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cudasan::driver {

/// The bytes in the first character of \p Text if it is unprintable, or 0.
static size_t unprintableLength(StringRef Text) {
  const unsigned char First = Text[0];
  if (First < 0x80)
    return !isPrint(First) && First != '\t';
  if (First == 0xC2 && static_cast<unsigned char>(Text[1]) < 0xA0)
    return 2;
  return Text.starts_with("\uFFFE") || Text.starts_with("\uFFFF") ? 3 : 0;
}

std::string printable(StringRef Text, bool KeepNewlines) {
  if (!json::isUTF8(Text))
    return printable(json::fixUTF8(Text), KeepNewlines);
  std::string Result;
  size_t Copied = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (isPrint(Text[I]) || (KeepNewlines && Text[I] == '\n'))
      continue;
    if (const size_t Length = unprintableLength(Text.substr(I))) {
      Result += Text.slice(Copied, I);
      for (const char Byte : Text.substr(I, Length))
        Result += "\\x" + toHex(StringRef(&Byte, 1), /*LowerCase=*/true);
      Copied = I + Length;
    }
  }
  Result += Text.substr(Copied);
  return Result;
}

std::string counted(uint64_t Count, StringRef Noun) {
  const char *Plural = Noun.ends_with("s") || Noun.ends_with("ch") ? "es" : "s";
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : Plural)).str();
}

} // namespace cudasan::driver
