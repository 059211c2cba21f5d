#include "driver/runs/LaunchTable.h"

#include "driver/runs/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace cudasan::driver {

std::string LaunchCounts::describe() const {
  return utostr(Checked) + " of " + counted(All, "launch") + " checked";
}

void LaunchCounts::add(LaunchCounts More) {
  All = SaturatingAdd(All, More.All);
  Checked = SaturatingAdd(Checked, std::min(More.Checked, More.All));
}

std::string KernelLaunches::describe() const {
  return (Kernel + " in " + Library + ": " + Counts.describe()).str();
}

std::string LibraryLaunches::describe() const {
  return Library.str() + ": " + Counts.describe() + " (" +
         counted(Kernels, "kernel") + ")";
}

void LaunchTable::add(StringRef Library, StringRef Kernel,
                      LaunchCounts Counts) {
  auto &Kernels = Rows[Library.empty() ? "(unknown library)" : Library.str()];
  Kernels[Kernel.empty() ? "(unknown kernel)" : Kernel.str()].add(Counts);
}

LaunchCounts LaunchTable::total() const {
  LaunchCounts Total;
  for (const LibraryLaunches &Each : libraries())
    Total.add(Each.Counts);
  return Total;
}

static auto nameOf(const KernelLaunches &K) {
  return std::pair(K.Library, K.Kernel);
}
static StringRef nameOf(const LibraryLaunches &L) { return L.Library; }

/// The counts descend, and rows with equal counts are in the order of their
/// names.
template <typename Row> static void putUncheckedFirst(std::vector<Row> &List) {
  llvm::sort(List, [](const Row &A, const Row &B) {
    return std::tuple(B.Counts.unchecked(), B.Counts.All, nameOf(A)) <
           std::tuple(A.Counts.unchecked(), A.Counts.All, nameOf(B));
  });
}

std::vector<KernelLaunches> LaunchTable::kernels() const {
  std::vector<KernelLaunches> List;
  for (const auto &[Library, Kernels] : Rows)
    for (const auto &[Kernel, Counts] : Kernels)
      List.push_back({Library, Kernel, Counts});
  putUncheckedFirst(List);
  return List;
}

std::vector<LibraryLaunches> LaunchTable::libraries() const {
  std::vector<LibraryLaunches> List;
  for (const auto &[Library, Kernels] : Rows) {
    List.push_back({Library, Kernels.size(), {}});
    for (const LaunchCounts &Counts : make_second_range(Kernels))
      List.back().Counts.add(Counts);
  }
  putUncheckedFirst(List);
  return List;
}

} // namespace cudasan::driver
