// Shortens the names of templates, which run to thousands of characters.

#ifndef CUDASAN_COMMON_FOLDNAME_H
#define CUDASAN_COMMON_FOLDNAME_H

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace cudasan {

// Replaces with "..." each long list of template arguments or parameters that
// is nested in Depth others.
inline std::string foldLists(std::string_view Name, size_t Depth) {
  constexpr size_t LongestKept = 24;
  std::string Folded;
  std::vector<size_t> Open;
  for (size_t I = 0; I < Name.size(); ++I) {
    const char C = Name[I];
    const auto Follows = [&](std::string_view Text) {
      return I >= Text.size() &&
             Name.substr(I - Text.size(), Text.size()) == Text;
    };
    if ((C == '>' || C == ')') && !Open.empty() && !Follows("-") &&
        Folded[Open.back() - 1] == (C == '>' ? '<' : '(')) {
      if (Open.size() == Depth + 1 && Folded.size() - Open.back() > LongestKept)
        Folded.replace(Open.back(), std::string::npos, "...");
      Open.pop_back();
    }
    Folded += C;
    if (C == '(' || (C == '<' && !Follows("operator") && !Follows("operator<")))
      Open.push_back(Folded.size());
  }
  return Folded;
}

// Folds the deepest lists first, and only as many as it takes.
inline std::string foldName(std::string_view Name) {
  constexpr size_t LongestWhole = 120, Deepest = 3;
  std::string Untagged(Name);
  // Numba puts its settings in such tags.
  for (size_t Tag = 0; Name.size() > LongestWhole &&
                       (Tag = Untagged.find("[abi:")) != std::string::npos;)
    Untagged.erase(Tag, std::min(Untagged.find(']', Tag), Untagged.size()) + 1 -
                            Tag);
  std::string Folded = Untagged;
  for (size_t Depth = Deepest + 1; Depth-- && Folded.size() > LongestWhole;)
    Folded = foldLists(Untagged, Depth);
  return Folded;
}

} // namespace cudasan

#endif // CUDASAN_COMMON_FOLDNAME_H
