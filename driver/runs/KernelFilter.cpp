#include "driver/runs/KernelFilter.h"

#include "driver/support/Diagnostics.h"
#include "runtime/common/KernelPattern.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cudasan::driver {

/// Splits only before a key, since a name or a pattern may hold commas.
static SmallVector<std::string> splitFilter(StringRef Filter) {
  const Regex StartsWithKey("^[a-z_]+=");
  SmallVector<std::string> Parts;
  for (const StringRef Piece : split(Filter, ','))
    if (Parts.empty() || StartsWithKey.match(Piece))
      Parts.emplace_back(Piece);
    else
      Parts.back() += "," + Piece.str();
  return Parts;
}

static Expected<std::string> partToRegex(StringRef Part, bool IsAlone) {
  const auto [Key, Value] = Part.split('=');
  const bool IsWhole = Key == "kne" || Key == "kernel_name";
  const bool IsSubstring = Key == "kns" || Key == "kernel_substring";
  if (Value.empty() || (!IsWhole && !IsSubstring && Key != "regex"))
    return createStringError("takes kne=NAME, kns=PART or regex=PATTERN, not " +
                             quote(Part));
  if (IsWhole && !IsAlone)
    return createStringError("needs all parts of a list to match, so " +
                             quote(Part) + " must stand alone; to name " +
                             "several kernels, repeat the option");
  if (IsWhole)
    return "^" + Regex::escape(Value) + "$";
  if (IsSubstring)
    return Regex::escape(Value);
  if (const auto Cause = KernelPattern().compile(Value.str()))
    return createStringError("has a bad regular expression, " + quote(Value) +
                             ": " + *Cause);
  return "(" + Value.str() + ")";
}

Expected<std::string> filterToRegex(StringRef Filter) {
  constexpr size_t MaxParts = 4;
  SmallVector<std::string> Parts = splitFilter(Filter);
  if (Parts.size() > MaxParts)
    return createStringError("takes at most " + Twine(MaxParts) +
                             " parts in a list");
  for (std::string &Part : Parts)
    if (Error E = partToRegex(Part, Parts.size() == 1).moveInto(Part))
      return E;

  // The parts may match in any order but must not overlap, so the expression
  // lists every permutation.
  llvm::sort(Parts);
  Parts.erase(llvm::unique(Parts), Parts.end());
  SmallVector<std::string> Orders;
  do
    Orders.push_back(join(Parts, ".*"));
  while (std::next_permutation(Parts.begin(), Parts.end()));
  return join(Orders, "|");
}

} // namespace cudasan::driver
