// Runs the trial in a private directory, which is removed however it ends.

#include "driver/cudasan/Trial.h"

#include "driver/support/Diagnostics.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <csignal>
#include <cstdlib>
#include <map>

using namespace llvm;

namespace cudasan::driver {

/// Given an argument, the program launches one thread too many.
static constexpr StringLiteral TrialSource = R"(#include <stdio.h>
__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }
int main(int Argc, char **) {
  int *Out = nullptr, Last = 0;
  cudaMalloc(&Out, 32 * sizeof(int));
  fill<<<1, 31 + Argc>>>(Out);
  cudaMemcpy(&Last, Out + 31, sizeof(int), cudaMemcpyDeviceToHost);
  if (Last != 7)
    printf("error: %s\n", cudaGetErrorString(cudaGetLastError()));
  cudaFree(Out);
  return Last != 7;
}
)";
static constexpr StringLiteral TrialSummary =
    "SUMMARY: CudaSanitizer: global-buffer-overflow ";
static constexpr StringLiteral TrialLine = "trial.cu:2:";
static constexpr unsigned StepSeconds = 300;

static volatile std::sig_atomic_t DeferredSignal = 0;

namespace {
/// Until it is destroyed, defers any signal that would end this process.
/// Blocking the signals instead would hide Ctrl-C from the children too.
class DeferredSignals {
public:
  DeferredSignals() {
    struct sigaction Note = {};
    Note.sa_handler = [](int Signal) { DeferredSignal = Signal; };
    Note.sa_flags = SA_RESTART;
    for (int Signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
      sigaction(Signal, &Note, &Before[Signal]);
  }
  ~DeferredSignals() {
    for (const auto &[Signal, Action] : Before)
      sigaction(Signal, &Action, nullptr);
    if (DeferredSignal)
      raise(DeferredSignal);
  }

private:
  std::map<int, struct sigaction> Before;
};

struct StepResult {
  int Status = 0;
  std::string Output; ///< Both streams.

  /// The line that best says what went wrong.
  [[nodiscard]] std::string cause() const {
    for (StringRef Line : split(Output, '\n'))
      if (Line.contains_insensitive("error") || Line.contains("fatal"))
        return Line.str();
    return Output.empty() ? "exit code " + itostr(Status)
                          : StringRef(Output).split('\n').first.str();
  }
};
} // namespace

static StepResult runStep(ArrayRef<StringRef> Command, const std::string &Log) {
  StepResult Result;
  Result.Status = sys::ExecuteAndWait(
      Command[0], Command, std::nullopt,
      {StringRef(), StringRef(Log), StringRef(Log)}, StepSeconds,
      /*MemoryLimit=*/0, &Result.Output);
  if (auto Buffer = MemoryBuffer::getFile(Log))
    Result.Output.insert(0, (*Buffer)->getBuffer().str());
  return Result;
}

static Expected<std::string> runTrialIn(const std::string &Directory,
                                        const std::string &Compiler, bool OnGpu,
                                        bool &Built) {
  std::string Source = Directory + "/trial.cu";
  std::string Program = Directory + "/trial";
  if (std::error_code EC = sys::writeFileWithEncoding(Source, TrialSource))
    return createStringError("cannot write " + quote(Source) + ": " +
                             EC.message() + "; check TMPDIR");

  std::string Name = sys::path::filename(Compiler).str();
  std::string Where = OnGpu ? "on the GPU" : "on the CPU device";
  StepResult Build =
      runStep({Compiler, "-fsanitize=cuda-address",
               OnGpu ? "-fcudasan-device=gpu" : "-fcudasan-device=cpu", Source,
               "-o", Program},
              Directory + "/build.log");
  if (Build.Status != 0)
    return createStringError(Name + " cannot build a small program (" +
                             Build.cause() +
                             "); fix that, or install cudasan again");
  Built = true;

  StepResult Twin = runStep({Program}, Directory + "/twin.log");
  if (Twin.Status != 0 || !Twin.Output.empty())
    return createStringError(
        "a correct program fails " + Where + " (" + Twin.cause() + "); " +
        (OnGpu ? "check that the GPU is free, that the driver is as new as "
                 "the toolkit, and that programs in TMPDIR may run"
               : "check that programs in TMPDIR may run"));

  StepResult Bug = runStep({Program, "bug"}, Directory + "/bug.log");
  if (Bug.Status <= 0 ||
      !StringRef(Bug.Output).split(TrialSummary).second.contains(TrialLine))
    return createStringError("an overflow is not reported " + Where + " (" +
                             Bug.cause() + "); install cudasan again");
  return Name + " caught an overflow " + Where +
         ", and its correct twin ran clean";
}

Expected<std::string> runTrial(const std::string &Compiler, bool OnGpu,
                               bool &Built) {
  Built = false;
  // These variables could turn the checks off, or send the report elsewhere.
  unsetenv("CUDASAN_FLAGS");
  unsetenv("CUDASAN_OPTIONS");

  DeferredSignals Signals;
  SmallString<0> Temporaries;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Temporaries);
  std::string Directory = (Temporaries + "/cudasan-XXXXXX").str();
  if (!mkdtemp(Directory.data()))
    return createStringError("cannot create a temporary directory: " +
                             sys::StrError() + "; check TMPDIR");
  // The files that an interrupted compiler leaves are then removed with the
  // directory.
  setenv("TMPDIR", Directory.c_str(), /*replace=*/1);
  Expected<std::string> Finding = runTrialIn(Directory, Compiler, OnGpu, Built);
  setenv("TMPDIR", Temporaries.c_str(), /*replace=*/1);
  consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
  return Finding;
}

} // namespace cudasan::driver
