#include "runtime/host/debug/UserTool.h"

#include "include/cudasan/tool/table.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/Timeout.h"

#include <cstring>
#include <dlfcn.h>

using namespace cudasan;

static std::atomic<const tool::Table *> Installed;
static std::recursive_mutex ToolMutex;

template <class Callback> static bool toolHas(Callback tool::Table::*Which) {
  const tool::Table *Tool = Installed;
  return Tool && Tool->*Which;
}

template <class Callback, class... Arguments>
static void callTool(Callback tool::Table::*Which, const Arguments &...Given) {
  if (!toolHas(Which))
    return;
  const std::lock_guard Lock(ToolMutex);
  (Installed.load()->*Which)(Given...);
}

void tools::add(const tool::Table &Tool) {
  const std::lock_guard Lock(ToolMutex);
  const tool::Table *First = Installed;
  if (First && std::strcmp(First->Name, Tool.Name) != 0)
    fatal(std::string("a program can have one tool, but this has both ") +
          First->Name + " and " + Tool.Name);
  if (First && First->StateSize != Tool.StateSize)
    fatal(
        std::string("objects were built with different versions of the tool ") +
        Tool.Name + "; rebuild them");
  // The tool's code and its sites are needed until exit.
  if (Dl_info Library; dladdr(&Tool, &Library))
    dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (First)
    return;
  Tool.Initialize();
  Installed = &Tool;
}

size_t tools::stateSize() {
  const tool::Table *Tool = Installed;
  return Tool ? Tool->StateSize : 0;
}

static tool::Allocation describeForTool(const Allocation &A, const char *Call) {
  return {Call, reinterpret_cast<const void *>(A.Begin), A.Size};
}

void tools::allocated(const Allocation &A) {
  callTool(&tool::Table::OnAllocation, describeForTool(A, A.Allocated.Name));
}

void tools::freed(const Allocation &A, const char *Call) {
  callTool(&tool::Table::OnFree, describeForTool(A, Call));
}

void tools::copied(const Transfer &T, const char *Call) {
  const Span &Known = T.To.Size ? T.To : T.From;
  callTool(&tool::Table::OnCopy,
           tool::Copy{Call, T.To.Begin, T.From.Begin,
                      Known.Width * Known.Rows * Known.Layers});
}

void tools::launched(const KernelInfo *Info, const LaunchShape &Shape) {
  if (!toolHas(&tool::Table::OnLaunch))
    return;
  const std::string Kernel = Info ? demangle(Info->Symbol) : "<unknown>";
  const Dimensions &Grid = Shape.GridSize, &Block = Shape.BlockSize;
  callTool(&tool::Table::OnLaunch,
           tool::Launch{Kernel.c_str(),
                        {Grid[0], Grid[1], Grid[2]},
                        {Block[0], Block[1], Block[2]}});
}

void tools::reported(const Report &R) {
  if (toolHas(&tool::Table::OnReport))
    callTool(&tool::Table::OnReport,
             tool::Report{nameOf(R.Kind),
                          formatReport(R, "", workingDirectory()).c_str()});
}

namespace {
struct ReadableDevice final : tool::Device {
  explicit ReadableDevice(BackendContext &Context) : Context(Context) {}

  bool read(void *To, const void *From, size_t Size) const override {
    return From && Context.read(reinterpret_cast<uint64_t>(From), To, Size);
  }

  BackendContext &Context;
};
} // namespace

void tools::finishDevice(Device &D) {
  const uint64_t Address = D.takeToolState();
  if (!Address || !toolHas(&tool::Table::OnDeviceEnd))
    return;
  size_t Room = stateSize() + Installed.load()->StateAlignment;
  std::vector<char> Buffer(Room);
  void *Copy = Buffer.data();
  std::align(Installed.load()->StateAlignment, stateSize(), Copy, Room);
  if (!D.context().read(Address, Copy, stateSize()))
    return warn("the tool's state is lost, as the device cannot be read");
  callTool(&tool::Table::OnDeviceEnd, *static_cast<const cudasan_state *>(Copy),
           ReadableDevice(D.context()));
}

// CUDA makes every other thread wait for one that is in a copy or a free.
static bool answersSoon(Device &D) {
  return finishesWithin(std::chrono::seconds(2),
                        [&D] { D.countRecoveredThreads(); });
}

void tools::exit(Device *Failed) {
  static std::atomic<bool> HasExited;
  if (!Installed || HasExited.exchange(true))
    return;
  if (Failed && toolHas(&tool::Table::OnDeviceEnd)) {
    if (answersSoon(*Failed))
      finishDevice(*Failed);
    else
      warn("the tool's state is lost, as CUDA is waiting for the kernel that "
           "failed");
  }
  callTool(&tool::Table::OnExit);
  // A report ends the process without doing this.
  if (ftrylockfile(stdout) == 0) {
    std::fflush(nullptr);
    funlockfile(stdout);
  }
}
