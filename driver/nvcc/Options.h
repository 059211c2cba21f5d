// Splits nvcc's command line into arguments, by the rows of Options.def.

#ifndef CUDASAN_DRIVER_NVCC_OPTIONS_H
#define CUDASAN_DRIVER_NVCC_OPTIONS_H

#include "driver/clang/Options.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace cudasan::driver::nvcc {

/// An option's value follows '=' or is the next word. In the shapes marked as
/// joined, the value may also follow the short name directly.
enum class Shape : uint8_t {
  Flag,
  Value,
  Boolean,
  Number,     ///< Joined: -O2
  List,       ///< Split at commas; double quotes protect them, and are dropped.
  JoinedList, ///< -la,b
  Macros,     ///< A joined list that keeps its quotes.
  Commands,   ///< A list whose items nvcc leaves to a shell to split again.
};

enum class Action : uint8_t {
  // Phases, from the earliest.
  Query,
  ListHeaders,
  Preprocess,
  Intermediate,
  Compile,
  CompileRelocatable,
  CompileWhole,
  Combine,
  Run,
  Link,
  // Files.
  Input,
  Language,
  Output,
  OutputDirectory,
  OptionsFile,
  Library,
  Runtime,
  AllDependencies,
  UserDependencies,
  DependencyFile,
  DependencyTarget,
  PhonyTargets,
  // Other tools.
  HostCompiler,
  HostOption,
  PtxasOption,
  ClangOption,
  Unknown,
  UnknownToCompiler,
  UnknownToLinker,
  // Device code.
  Architecture,
  Code,
  GenerateCode,
  Relocatable,
  DeviceDebug,
  DeviceLines,
  DeviceOptimize,
  FastMath,
  FlushDenormals,
  PreciseDivision,
  PreciseRoot,
  FusedMultiplyAdd,
  DefaultStream,
  // The rest.
  Cudasan, ///< A flag that cudasan-clang++ has too, such as -fsanitize=.
  DryRun,
  Verbose,
  Translate,
  Forward,
  Ignore,
  Refuse,
};

struct Row {
  llvm::StringLiteral Long;
  llvm::StringLiteral Short;
  Shape Form;
  Action Meaning;
  llvm::StringLiteral Text;
};

struct ParsedArgument {
  Action Meaning = Action::Unknown;
  const Row *Option = nullptr; ///< Null for inputs and options with no row.
  Words Values;                ///< One, unless the option is a flag or a list.
  Words Text;                  ///< As written.
  bool IsFromVariable = false;
};

/// The limit for all of a command's options files together. Each counts as at
/// least 4 KiB, which also limits their number.
inline constexpr size_t MaxOptionsBytes = size_t(16) << 20;
inline constexpr unsigned MaxOptionsDepth = 32;

/// Returns a file's bytes, or the first \p Limit of them.
using FileReader = llvm::function_ref<llvm::Expected<std::string>(
    const std::string &Path, size_t Limit)>;
llvm::Expected<std::string> readFromDisk(const std::string &Path, size_t Limit);

llvm::ArrayRef<Row> rows();

/// Options files are replaced by their arguments.
llvm::Expected<std::vector<ParsedArgument>>
parseWords(const Words &CommandLine, FileReader Read = readFromDisk);

/// The error for an argument whose meaning is Action::Unknown.
llvm::Error unknownOption(llvm::StringRef Word);

} // namespace cudasan::driver::nvcc

#endif // CUDASAN_DRIVER_NVCC_OPTIONS_H
