#include "runtime/host/debug/UserTool.h"

#include "include/cudasan/tool/table.h"
#include "runtime/host/support/Output.h"
#include "runtime/host/support/Timeout.h"

#include <cstring>
#include <dlfcn.h>

using namespace cudasan;

namespace {
struct ToolState final : DeviceAttachment {
  explicit ToolState(uint64_t Address) : Unread(Address) {}

  // The address of the state on the device, or 0 once the tool has been given
  // the state.
  std::atomic<uint64_t> Unread;
};

struct ReadableDevice final : tool::Device {
  explicit ReadableDevice(DeviceMemory &Memory) : Memory(Memory) {}

  bool read(void *To, const void *From, size_t Size) const override {
    return From && Memory.read(reinterpret_cast<uint64_t>(From), To, Size);
  }

  DeviceMemory &Memory;
};
} // namespace

template <class Callback>
bool UserTool::has(Callback tool::Table::*Which) const {
  const tool::Table *Tool = Installed;
  return Tool && Tool->*Which;
}

template <class Callback, class... Arguments>
void UserTool::call(Callback tool::Table::*Which, const Arguments &...Given) {
  if (!has(Which))
    return;
  const std::lock_guard Lock(Mutex);
  (Installed.load()->*Which)(Given...);
}

void UserTool::install(const tool::Table &Tool) {
  const std::lock_guard Lock(Mutex);
  const tool::Table *First = Installed;
  if (First && std::strcmp(First->Name, Tool.Name) != 0)
    fatal(std::string("a program can have one tool, but this has both ") +
          First->Name + " and " + Tool.Name);
  if (First && First->StateSize != Tool.StateSize)
    fatal(
        std::string("objects were built with different versions of the tool ") +
        Tool.Name + "; rebuild them");
  // The tool's code and its sites are needed until exit, so pin their library.
  if (Dl_info Library; dladdr(&Tool, &Library))
    dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (First)
    return;
  Tool.Initialize();
  Installed = &Tool;
}

size_t UserTool::stateSize() const {
  const tool::Table *Tool = Installed;
  return Tool ? Tool->StateSize : 0;
}

void UserTool::beforeModuleBind(Device &D, const KernelInfo &,
                                abi::ModuleState &State) {
  if (State.ToolState || !stateSize())
    return;
  const uint64_t Address = D.context().allocate(stateSize());
  if (!Address)
    fatal("CUDA refused the " + std::to_string(stateSize()) +
          " bytes of the tool's state");
  State.ToolState = reinterpret_cast<void *>(Address);
  D.features().attach(std::make_unique<ToolState>(Address));
}

static tool::Allocation describeForTool(const Allocation &A, const char *Call) {
  return {Call, reinterpret_cast<const void *>(A.Begin), A.Size};
}

void UserTool::onAllocate(const Allocation &A) {
  call(&tool::Table::OnAllocation, describeForTool(A, A.Allocated.Name));
}

void UserTool::onFree(const Allocation &A, const CallRecord &Call) {
  call(&tool::Table::OnFree, describeForTool(A, Call.Name));
}

void UserTool::onCopy(const Transfer &T, const CopyCall &Call) {
  // A side that is a variable or an array has no size.
  const Span &Sized = T.To.Size ? T.To : T.From;
  call(&tool::Table::OnCopy,
       tool::Copy{Call.Name, T.To.Begin, T.From.Begin,
                  Sized.Width * Sized.Rows * Sized.Layers});
}

void UserTool::afterLaunch(const LaunchEvent &L, cudaError_t Result) {
  if (Result != cudaSuccess || !has(&tool::Table::OnLaunch))
    return;
  const std::string Kernel = L.Info ? demangle(L.Info->Symbol) : "<unknown>";
  const auto &[Grid, Block] = L.Request.Shape;
  call(&tool::Table::OnLaunch, tool::Launch{Kernel.c_str(),
                                            {Grid[0], Grid[1], Grid[2]},
                                            {Block[0], Block[1], Block[2]}});
}

void UserTool::onReport(const Report &R) {
  if (has(&tool::Table::OnReport))
    call(&tool::Table::OnReport,
         tool::Report{nameOf(R.Kind),
                      formatReport(R, "", workingDirectory()).c_str()});
}

// Gives the tool a copy of its state on the device, once.
void UserTool::deliverState(Device &D) {
  auto *State = D.features().find<ToolState>();
  const uint64_t Address = State ? State->Unread.exchange(0) : 0;
  if (!Address || !has(&tool::Table::OnDeviceEnd))
    return;
  size_t Room = stateSize() + Installed.load()->StateAlignment;
  std::vector<char> Buffer(Room);
  void *Copy = Buffer.data();
  std::align(Installed.load()->StateAlignment, stateSize(), Copy, Room);
  if (!D.context().read(Address, Copy, stateSize()))
    return warn("the tool's state is lost, as the device cannot be read");
  call(&tool::Table::OnDeviceEnd, *static_cast<const cudasan_state *>(Copy),
       ReadableDevice(D.context()));
}

// While one thread is in a copy or a free, CUDA makes all others wait.
static bool canBeReadSoon(Device &D) {
  return finishesWithin(std::chrono::seconds(2),
                        [&D] { D.mailbox().countRecoveredThreads(); });
}

void UserTool::onTerminate(const Report *, Device *Failed) {
  if (!Installed || HasExited.exchange(true))
    return;
  if (Failed && has(&tool::Table::OnDeviceEnd)) {
    if (canBeReadSoon(*Failed))
      deliverState(*Failed);
    else
      warn("the tool's state is lost, as CUDA is waiting for the kernel that "
           "failed");
  }
  call(&tool::Table::OnExit);
  // A report ends the process without flushing what the tool has printed.
  if (ftrylockfile(stdout) == 0) {
    std::fflush(nullptr);
    funlockfile(stdout);
  }
}
