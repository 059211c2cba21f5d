#include "driver/runs/SourceTree.h"

#include "driver/runs/Text.h"
#include "driver/support/Diagnostics.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::driver {

bool SourceFile::isSource() const {
  return IsInTree || !StringRef(Path).ends_with(")");
}

StringRef SourceFile::identity() const {
  return IsInTree ? StringRef(Path) : sys::path::filename(Path);
}

static StringRef enclosingCheckout(StringRef Directory) {
  for (StringRef D = Directory; !D.empty(); D = sys::path::parent_path(D))
    if (sys::fs::exists(D + "/.git"))
      return D;
  return Directory;
}

Expected<SourceTree> SourceTree::open(StringRef Root) {
  const StringRef Start = Root.empty() ? "." : Root;
  SmallString<0> Real;
  if (sys::fs::real_path(Start, Real) || !sys::fs::is_directory(Real))
    return createStringError("the source root " + quote(Start) +
                             " is not a directory");
  SourceTree Tree;
  Tree.Root =
      (Root.empty() ? enclosingCheckout(Real) : Real.str()).rtrim('/').str() +
      "/";
  return Tree;
}

const SourceFile &SourceTree::find(StringRef SavedPath, bool IsUsers) {
  auto [Entry, IsFirst] = Files.try_emplace(SavedPath);
  SourceFile &File = Entry->second;
  if (!IsFirst)
    return File;

  SmallString<128> Clean(SavedPath);
  sys::path::remove_dots(Clean, /*remove_dot_dot=*/true);
  File.Path = printable(Clean);
  // A library's util.h must not be taken for a file of that name in the
  // checkout.
  if (!IsUsers && !Clean.starts_with(Root))
    return File;
  for (StringRef Tail = Clean.str().ltrim('/'); !Tail.empty();
       Tail = Tail.split('/').second)
    if (!Tail.starts_with("../") && sys::fs::is_regular_file(Root + Tail)) {
      File = {printable(Tail), Clean.str().drop_back(Tail.size()).str(), true};
      break;
    }
  return File;
}

SourceFile SourceTree::frontPage() const {
  // By depth, then with README first and hidden files last, then by name.
  std::optional<std::tuple<int, bool, bool, std::string>> Best;
  std::error_code EC;
  for (sys::fs::recursive_directory_iterator
           I(Root, EC, /*follow_symlinks=*/false),
       End;
       !EC && I != End; I.increment(EC)) {
    const StringRef Name = sys::path::filename(I->path());
    if (Name.starts_with(".") || (Best && I.level() >= std::get<0>(*Best)))
      I.no_push();
    const std::tuple Rank(I.level(), !Name.starts_with("README"),
                          Name.starts_with("."), I->path().substr(Root.size()));
    if ((!Best || Rank < *Best) && sys::fs::is_regular_file(I->path()))
      Best = Rank;
  }
  return {Best ? printable(std::get<3>(*Best)) : ".", "", true};
}

std::vector<SourceLine> SourceTree::linesAround(const SourceFile &File,
                                                unsigned Line,
                                                StringRef Text) const {
  constexpr unsigned Context = 3;
  const std::string Path = File.IsInTree ? Root + File.Path : File.Path;
  if (Text.trim().empty() || !sys::fs::is_regular_file(Path))
    return {};
  const auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return {};

  std::vector<SourceLine> Lines;
  bool Matches = false;
  StringRef Rest = (*Buffer)->getBuffer();
  for (unsigned N = 1; !Rest.empty() && N <= Line + Context; ++N) {
    StringRef Current;
    std::tie(Current, Rest) = Rest.split('\n');
    if (N + Context < Line)
      continue;
    Lines.push_back({N, printable(Current.rtrim())});
    Matches |= N == Line && StringRef(Lines.back().Text).trim() == Text.trim();
  }
  return Matches ? Lines : std::vector<SourceLine>();
}

} // namespace cudasan::driver
