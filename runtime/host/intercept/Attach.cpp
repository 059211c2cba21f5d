// The entry point for checked objects. It gives their shim the table that leads
// each call to its hook.

#include "runtime/host/backend/ChooseBackend.h"
#include "runtime/host/intercept/api/ArrayDump.h"
#include "runtime/host/intercept/api/WrittenRanges.h"
#include "runtime/host/intercept/cudart/ApiErrors.h"
#include "runtime/host/intercept/cudart/Hook.h"
#include "runtime/host/intercept/nvtx/Nvtx.h"
#include "runtime/host/memory/ShiftedPointers.h"
#include "runtime/host/support/Output.h"

using namespace cudasan;

// For a call that has no hook, once it has returned.
static void observe(cudaError_t Result, const char *Name,
                    const abi::CudaRuntime *Runtime) {
  hook::beginCall(Name, /*HasOwnDefaultStream=*/false);
  hook::endCall(Result, Name, Runtime);
}

static void allowRecovery() {
  sanitizer().Reports.allowRecovery();
  sanitizer().Foreign.allowRecovery();
}

static void enableUninit() { sanitizer().Uninit.enable(); }

static void noteUnseenWriter(const char *Call) {
  sanitizer().Uninit.noteUnseenWriter(Call);
}

static void addTool(const tool::Table &Tool) { sanitizer().Tool.install(Tool); }

static void noteFallback(const void *HostFunction) {
  sanitizer().Launches.tally().noteFallback(HostFunction);
}

static void noteShift(const void *From, const void *To) {
  shiftedPointers().noteShift(addressOf(From), addressOf(To));
}

extern "C" __attribute__((visibility("default"))) const abi::Hooks *
__cudasan_attach(unsigned ObjectVersion) {
  if (ObjectVersion != CUDASAN_ABI_VERSION)
    fatal("an object was compiled for version " +
          std::to_string(ObjectVersion) +
          " of cudasan's runtime interface, but libcudasan.so has version " +
          std::to_string(CUDASAN_ABI_VERSION) +
          "; rebuild it, or use the libcudasan.so that came with its compiler");
  requireSameDevice();
  sanitizer();
  nvtx::offerToListen();

  // A Symbol that is longer than its Name has the suffix _ptsz or _ptds.
  static constexpr abi::Hooks Table = {
      observe,          discardLaunchResult, allowRecovery, enableUninit,
      noteUnseenWriter, handleRange,         dumpArray,     addTool,
      noteFallback,     noteShift,
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  [](auto C, auto... Given) {                                                  \
    if (hook::isNested(*C.Runtime))                                            \
      return C.Real(Given...);                                                 \
    hook::beginCall(#Name, sizeof #Symbol != sizeof #Name);                    \
    return hook::endCall(hook::Name(C, Given...), #Name, C.Runtime);           \
  },
#include "runtime/abi/Intercepted.def"
  };
  hookCpuDevice(Table);
  return &Table;
}
