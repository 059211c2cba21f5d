#include "driver/nvcc/ClangErrors.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

static bool fromJSON(const json::Value &Value, SourcePlace &Out,
                     json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  std::string Hex;
  return Fields && Fields.map("file", Hex) && tryGetFromHex(Hex, Out.File) &&
         Fields.map("begin", Out.Begin) &&
         Fields.map("tokenEnd", Out.TokenEnd) &&
         Fields.map("rangeEnd", Out.RangeEnd);
}

static bool fromJSON(const json::Value &Value, ClangDiagnostic &Out,
                     json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  uint64_t Id = 0;
  if (!Fields || !Fields.map("id", Id) || !Fields.map("note", Out.IsNote) ||
      !Fields.map("places", Out.Places))
    return false;
  Out.Id = Id;
  if (const json::Array *Arguments = Value.getAsObject()->getArray("arguments"))
    Out.Arguments = *Arguments;
  return true;
}

std::vector<ClangDiagnostic> parseErrorLog(StringRef Contents) {
  std::vector<ClangDiagnostic> Diagnostics;
  for (const StringRef Line : split(Contents, '\n'))
    if (auto Parsed = expectedToOptional(json::parse<ClangDiagnostic>(Line)))
      Diagnostics.push_back(std::move(*Parsed));
  return Diagnostics;
}

} // namespace cudasan::driver::nvcc
