#include "passes/Options.h"

using namespace llvm;

cl::opt<std::string> cudasan::RuntimePath(
    "cudasan-runtime",
    cl::desc("Where objects look for libcudasan.so if the loader has none"));

cl::opt<std::string> cudasan::PtxasPath(
    "cudasan-ptxas",
    cl::desc("The ptxas that measures the registers of unsanitized kernels"));

cl::list<std::string>
    cudasan::PtxasArguments("cudasan-ptxas-arg",
                            cl::desc("An argument that the build gives ptxas"));

cl::list<std::string> cudasan::SystemDirectories(
    "cudasan-system-dir",
    cl::desc("A directory whose headers are not the user's code"));

cl::opt<bool> cudasan::OptimizeChecks(
    "cudasan-optimize-checks", cl::init(true),
    cl::desc("Merge checks and hoist them out of loops"));
