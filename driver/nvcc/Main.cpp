// cudasan-nvcc: takes nvcc's command line, and builds with Clang and checks.

#include "driver/nvcc/Build.h"
#include "driver/support/Diagnostics.h"
#include "runtime/common/Exchange.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;
using namespace cudasan::driver;
using namespace cudasan::driver::nvcc;

static constexpr StringLiteral Help = R"(
Options of cudasan-nvcc, which compiles CUDA sources with Clang and checks them.
