#include "driver/clang/Ignorelist.h"

#include "driver/clang/Sanitizers.h"
#include "driver/support/Diagnostics.h"

#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SpecialCaseList.h"

using namespace llvm;

namespace cudasan::driver {

/// Returns what is wrong with \p Line, or an empty string. LLVM accepts any
/// prefix or section, so a misspelt one would quietly match nothing.
static std::string findProblem(StringRef Line) {
  if (Line.starts_with("\xEF\xBB\xBF") || Line.starts_with("\xFF\xFE") ||
      Line.starts_with("\xFE\xFF"))
    return "save the file as UTF-8 with no byte order mark";
  if (Line.contains('\r'))
    return "lines must end in LF or CRLF, not CR";
  if (Line.empty() || Line.starts_with('#'))
    return "";
  const auto [Prefix, Pattern] = Line.split(':');
  if (!Line.starts_with('[')) {
    if (!is_contained({"fun", "src", "global", "type", "mainfile"}, Prefix))
      return "expected 'fun:PATTERN', 'src:PATTERN' or '[CHECK]', not " +
             quote(Line);
    if (Pattern != Pattern.ltrim())
      return "remove the space after " + quote(Prefix.str() + ":");
  }
  if (const StringRef Section = Line.trim("[]");
      Line.starts_with('[') && Section.starts_with_insensitive("cuda") &&
      Section.find_first_of("*?[{|") == StringRef::npos &&
      !is_contained(cudaSanitizerNames(), Section))
    return toString(unknownName("check", Section, cudaSanitizerNames()));
  std::string Problem;
  SpecialCaseList::create(MemoryBuffer::getMemBufferCopy(Line).get(), Problem);
  return Problem.empty() ? "" : quote(Line) + " is not a valid pattern";
}

Error checkIgnorelist(const std::string &Path) {
  const auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createStringError("cannot read the ignorelist " + quote(Path) +
                             ": " + Buffer.getError().message());
  for (line_iterator Line(**Buffer); !Line.is_at_end(); ++Line)
    if (const std::string Problem = findProblem(Line->trim()); !Problem.empty())
      return createStringError(Path + ":" + Twine(Line.line_number()) + ": " +
                               Problem);
  return Error::success();
}

} // namespace cudasan::driver
