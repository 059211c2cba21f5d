// Runs the real ptxas and cudasan-lift on one module.

#ifndef CUDASAN_DRIVER_PTXAS_CHECKER_H
#define CUDASAN_DRIVER_PTXAS_CHECKER_H

#include "driver/clang/Request.h"
#include "driver/support/Installation.h"
#include "driver/support/Toolkit.h"
#include "driver/support/Workspace.h"

namespace cudasan::driver::ptxas {

struct Outcome {
  /// Checked PTX or a cubin. Empty on failure.
  std::string Code;
  /// What ptxas printed that is for the user.
  std::string Log;
  /// Why valid PTX got no checks. Empty if the PTX is invalid or was checked.
  std::string Problem;
  /// The files whose lines the checks quote.
  Words Sources;
};

struct Checker {
  const InstallLayout &Install;
  const Toolkit &Cuda;
  Workspace &Work;
  const Request &Checks;
  /// ptxas's, with the GPU and without files.
  Words Options;

  /// Returns checked PTX. If the PTX at \p Path has no source lines, reports
  /// give its own, under \p Name.
  [[nodiscard]] llvm::Expected<Outcome> check(const std::string &Path,
                                              const std::string &Name) const;
  /// Returns a cubin of the checked PTX at \p Path.
  [[nodiscard]] llvm::Expected<Outcome> assemble(const std::string &Path) const;
};

/// What ptxas needs for checked code, besides the user's \p Options.
Words optionsForCheckedCode(const Request &Checks, const Words &Options);

/// Runs \p Ptxas in place of this process, for a compiler that chose the
/// options before the pass had seen the module.
llvm::Expected<int> forward(const std::string &Ptxas, const Words &Arguments);

/// Whether \p Ptx has checks already.
bool hasChecks(llvm::StringRef Ptx);

/// A digest of all that decides checked code, but for the PTX and ptxas's
/// options. \p Cuda may be null.
std::string digestSetUp(const InstallLayout &Install, const Toolkit *Cuda,
                        const Request &Checks);

} // namespace cudasan::driver::ptxas

#endif // CUDASAN_DRIVER_PTXAS_CHECKER_H
