// cudasan: the commands around a checked build, one row of a table each.

#include "driver/Config.h"
#include "driver/Diagnostics.h"
#include "driver/Doctor.h"
#include "driver/Installation.h"
#include "driver/ShellEnvironment.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cstdlib>

using namespace llvm;
using namespace cudasan::driver;

namespace {

struct Command {
  StringLiteral Name;
  Expected<int> (*Run)(const Layout &);
  StringLiteral Help;
};

} // namespace

static Expected<int> env(const Layout &Parts) {
  // Otherwise the shell would quietly go on finding the plain compiler.
  for (const std::string &Shim : {Parts.Shim, Parts.ShimDir + "/nvcc"})
    if (Error E = requirePart(Shim))
      return E;
  Expected<std::string> Exports = shellExports(Parts, std::getenv("PATH"));
  if (!Exports)
    return Exports.takeError();
  outs() << *Exports;
  return EXIT_SUCCESS;
}

static Expected<int> doctor(const Layout &Parts) {
  return runDoctor(Parts, outs()) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static Expected<int> version(const Layout &) {
  outs() << formatv("cudasan {0} (Clang {1}, CUDA {2})\n", config::Version,
                    config::ClangVersion, CudaMajorVersion);
  return EXIT_SUCCESS;
}

static Expected<int> help(const Layout &);

static constexpr std::array Commands = {
    Command{"env", env,
            "Make clang++ and nvcc the wrappers, by: eval \"$(cudasan env)\""},
    Command{"doctor", doctor,
            "Check the tools and the GPU, then catch a small bug with them"},
    Command{"--help", help, "Print this text"},
    Command{"--version", version, "Print the version"},
};

static void printUsage(raw_ostream &Out) {
  Out << "usage: cudasan COMMAND\n\n";
  for (const Command &C : Commands)
    Out << formatv("  {0,-11}{1}\n", C.Name, C.Help);
  Out << "\nTo build a checked program:\n"
         "  cudasan-clang++ -fsanitize=cuda-address a.cu\n"
         "  cudasan-nvcc a.cu\n";
}

static Expected<int> help(const Layout &) {
  printUsage(outs());
  return EXIT_SUCCESS;
}

static Expected<int> run(const char *Argv0, ArrayRef<const char *> Arguments) {
  if (Arguments.empty()) {
    printUsage(errs());
    return EXIT_FAILURE;
  }
  bool WantsHelp = any_of(Arguments, [](StringRef Word) {
    return Word == "--help" || Word == "-h";
  });
  if (WantsHelp)
    return help({});

  StringRef Name = Arguments.front();
  SmallVector<StringRef> Names;
  for (const Command &C : Commands) {
    Names.push_back(C.Name);
    if (C.Name != Name)
      continue;
    if (Arguments.size() > 1)
      return createStringError(quote(Name) + " takes no arguments, but got " +
                               quote(Arguments[1]));
    return C.Run(findLayout(Argv0));
  }
  return unknownName("command", Name, Names);
}

int main(int Argc, const char **Argv) {
  return exitCode("cudasan", run(Argv[0], ArrayRef(Argv + 1, Argv + Argc)));
}
