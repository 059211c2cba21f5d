// Lets a build keep its GPU flags when it is pointed at the CPU device.

#include "driver/clang/CpuDevice.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudasan::driver {

static constexpr StringLiteral Flag = "'-fcudasan-device=cpu'";

/// The last architecture in \p Given, capped at sm_90. Later ones have
/// instructions that the CPU device lacks, and libraries would use them.
static std::string chooseArchitecture(const Words &Given) {
  constexpr unsigned Newest = 90;
  StringRef Last = Given.empty() ? StringRef() : Given.back();
  Last = Last.substr(Last.rfind(',') + 1);
  StringRef Digits = Last;
  if (unsigned Number = 0; Digits.consume_front("sm_") &&
                           !Digits.consumeInteger(10, Number) &&
                           Number <= Newest)
    return Last.str();
  return "sm_" + utostr(Newest);
}

/// "cudart" for -lcudart, -l:libcudart.so.13 or lib64/libcudart_static.a. Empty
/// if \p Word names no library.
static StringRef libraryName(StringRef Word) {
  if (Word.consume_front("-l:") || !Word.consume_front("-l")) {
    Word = sys::path::filename(Word);
    if (!Word.consume_front("lib") ||
        !(Word.ends_with(".a") || Word.contains(".so")))
      return "";
    Word = Word.split('.').first;
  }
  return Word.split("_static").first;
}

bool isCudaRuntime(StringRef Word) {
  return is_contained({"cuda", "cudart", "cudadevrt", "culibos"},
                      libraryName(Word));
}

static bool isGpuLibrary(StringRef Word) {
  static constexpr StringLiteral Names[] = {
      "cublas",     "cublasLt", "cudnn",  "cudss",    "cufft",      "cufftw",
      "cufile",     "cupti",    "curand", "cusolver", "cusolverMg", "cusparse",
      "cusparseLt", "cutensor", "nccl",   "nppc",     "npps",       "nvJitLink",
      "nvblas",     "nvjpeg",   "nvrtc"};
  StringRef Name = libraryName(Word);
  return is_contained(Names, Name) || Name.starts_with("nppi");
}

/// The words that \p A gives the linker.
static Words linkerWords(const Argument &A) {
  if (A.Meaning == Role::Library)
    return {"-l" + A.Value};
  if (A.Meaning == Role::LinkerArgument && A.Spelling == "-Wl,") {
    auto Pieces = split(A.Value, ',');
    return Words(Pieces.begin(), Pieces.end());
  }
  if (A.Meaning == Role::LinkerArgument || A.Meaning == Role::Input)
    return {A.Value};
  return {};
}

Error refuseGpuLibraries(const Words &Linked) {
  if (auto Library = find_if(Linked, isGpuLibrary); Library != Linked.end())
    return createStringError(quote(*Library) + " cannot be used with " + Flag +
                             ": that library runs only on a GPU");
  return Error::success();
}

static Error adaptLibraries(Argument &A) {
  Words Linked = linkerWords(A);
  if (Error E = refuseGpuLibraries(Linked))
    return E;
  if (none_of(Linked, isCudaRuntime))
    return Error::success();
  erase_if(Linked, isCudaRuntime);
  A.Text.clear();
  if (!Linked.empty())
    A.Text.push_back("-Wl," + join(Linked, ","));
  return Error::success();
}

Error adaptToCpuDevice(Request &R, MutableArrayRef<Argument> Arguments) {
  R.Architectures = {chooseArchitecture(R.Architectures)};
  for (Argument &A : Arguments) {
    if (A.Meaning == Role::DeviceOnly)
      return createStringError(quote(A.Spelling) + " cannot be used with " +
                               Flag +
                               ": device code goes into the host object");
    if (A.Meaning == Role::StaticLink && R.Links)
      return createStringError(quote(A.Spelling) + " cannot be used with " +
                               Flag + ": the program needs libcudasan_cpu.so");
    if (A.Meaning == Role::Architecture)
      A.Text.clear();
    else if (R.Links)
      if (Error E = adaptLibraries(A))
        return E;
  }
  return Error::success();
}

} // namespace cudasan::driver
