#include "driver/nvcc/Translate.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace cudasan::driver::nvcc {

/// Prefixes of the host options that Clang would apply to device code too.
static constexpr StringLiteral HostOnlyPrefixes[] = {"--coverage",
                                                     "-O",
                                                     "-fassociative-math",
                                                     "-fcx-",
                                                     "-ffast-math",
                                                     "-ffinite-math",
                                                     "-ffp-",
                                                     "-finstrument",
                                                     "-fno-builtin",
                                                     "-fno-inline",
                                                     "-fno-sanitize",
                                                     "-fno-signed-zeros",
                                                     "-fno-unroll",
                                                     "-fprofile",
                                                     "-freciprocal-math",
                                                     "-frounding-math",
                                                     "-fsanitize",
                                                     "-fstack-",
                                                     "-ftest-coverage",
                                                     "-ftrapv",
                                                     "-funsafe-math",
                                                     "-g",
                                                     "-pg"};

/// Host options that Clang does not get. A project that is clean of GCC's
/// warnings may not be clean of Clang's, GCC cannot link Clang's LTO bitcode,
/// and Clang never makes GNU unique symbols.
static constexpr StringLiteral DroppedPrefixes[] = {
    "-Werror",           "-pedantic-errors",     "-flto",
    "-ffat-lto-objects", "-fno-fat-lto-objects", "-fno-gnu-unique"};

static bool startsWithAny(StringRef Word, ArrayRef<StringLiteral> Prefixes) {
  return any_of(Prefixes, [Word](StringRef P) { return Word.starts_with(P); });
}

Words hostOptions(const Invocation &I) {
  const bool TakesUnknown = I.has(Action::UnknownToCompiler);
  Words Out;
  for (const ParsedArgument &A : I.Arguments)
    if (A.Meaning == Action::HostOption ||
        (A.Meaning == Action::Unknown && TakesUnknown))
      append_range(Out, A.Values);
  return Out;
}

bool usesOpenMp(const Invocation &I) {
  const Words Options = hostOptions(I);
  return is_contained(Options, "-fopenmp") || is_contained(Options, "-lgomp") ||
         is_contained(I.all(Action::Library), "gomp");
}

static Error addHostOptions(Words &Out, const Invocation &I) {
  Expected<std::vector<Argument>> Options = readArguments(hostOptions(I));
  if (!Options)
    return createStringError("in -Xcompiler: " + toString(Options.takeError()));
  for (const Argument &A : *Options) {
    if (is_contained({Role::Input, Role::Library, Role::LinkerArgument,
                      Role::StaticLink},
                     A.Meaning) ||
        startsWithAny(A.Text.front(), DroppedPrefixes))
      continue;
    if (startsWithAny(A.Text.front(), HostOnlyPrefixes))
      Out.emplace_back("-Xarch_host");
    append_range(Out, A.Text);
  }
  return Error::success();
}

static void addForDevice(Words &Out, const Twine &Flag) {
  append_range(Out, Words{"-Xarch_device", Flag.str()});
}

static void addArithmetic(Words &Out, const Invocation &I) {
  const bool IsFast = I.has(Action::FastMath);
  const auto Choice = [&](Action Option, bool Default) {
    return I.has(Option) ? I.last(Option) == "true" : Default;
  };
  if (IsFast)
    Out.emplace_back("-fgpu-approx-transcendentals");
  if (Choice(Action::FlushDenormals, IsFast))
    Out.emplace_back("-fgpu-flush-denormals-to-zero");
  // Level 0 is div.approx, and level 1 div.full.
  if (!Choice(Action::PreciseDivision, !IsFast))
    addForDevice(Out,
                 Twine("-mllvm=-nvptx-prec-divf32=") + (IsFast ? "0" : "1"));
  if (!Choice(Action::PreciseRoot, !IsFast)) {
    addForDevice(Out, "-mllvm=-nvptx-prec-sqrtf32=0");
    addForDevice(Out, "-mllvm=-nvvm-reflect-add=__CUDA_PREC_SQRT=0");
  }
  if (!Choice(Action::FusedMultiplyAdd, true)) {
    addForDevice(Out, "-ffp-contract=off");
    append_range(Out, Words{"-Xcuda-ptxas", "--fmad=false"});
  }
}

static void addDeviceOptions(Words &Out, const Invocation &I) {
  // The new driver's relocatable objects are of no use to nvcc's device link.
  Out.emplace_back("--no-offload-new-driver");
  if (I.IsRelocatable)
    Out.emplace_back("-fgpu-rdc");
  if (I.has(Action::DeviceDebug)) {
    Out.emplace_back("-D__CUDACC_DEBUG__");
    addForDevice(Out, "-g");
  } else if (I.has(Action::DeviceLines)) {
    addForDevice(Out, "-gline-directives-only");
  }
  if (!I.has(Action::DeviceDebug) || I.has(Action::DeviceOptimize))
    addForDevice(Out, "-O3");
  // Clang's driver does not pass -fgpu-default-stream on to cc1.
  if (I.last(Action::DefaultStream) == "per-thread")
    append_range(Out, Words{"-Xclang", "-fgpu-default-stream=per-thread",
                            "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"});
  addArithmetic(Out, I);
}

static void addTranslation(Words &Out, const ParsedArgument &A) {
  const Words Spelling = splitWords(A.Option->Text);
  if (A.Option->Form == Shape::Flag)
    append_range(Out, Spelling);
  for (const std::string &Value : A.Values) {
    append_range(Out, Spelling);
    Out.back() += Value;
  }
}

Expected<Words> translateOptions(const Invocation &I) {
  Words Out = I.CudasanFlags;
  // The host options were written for GCC, and some are for the link.
  append_range(Out, Words{"-Wno-unknown-warning-option",
                          "-Wno-ignored-optimization-argument",
                          "-Wno-unused-command-line-argument"});
  // Host options go first, as in nvcc, so that nvcc's own -O overrides theirs.
  if (Error E = addHostOptions(Out, I))
    return E;
  addDeviceOptions(Out, I);
  for (const ParsedArgument &A : I.Arguments)
    if (A.Meaning == Action::Translate)
      addTranslation(Out, A);
  for (const std::string &Word : I.all(Action::PtxasOption))
    append_range(Out, Words{"-Xcuda-ptxas", Word});
  append_range(Out, I.all(Action::ClangOption));
  return Out;
}

} // namespace cudasan::driver::nvcc
