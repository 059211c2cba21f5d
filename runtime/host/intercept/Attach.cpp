// Sends each call in runtime/abi/Intercepted.def to its hook. This has the
// entry point for checked objects.

#include "runtime/host/debug/UserTool.h"
#include "runtime/host/diagnosis/Crossings.h"
#include "runtime/host/intercept/cudart/ApiErrors.h"
#include "runtime/host/intercept/cudart/GraphExecs.h"
#include "runtime/host/intercept/cudart/Graphs.h"
#include "runtime/host/intercept/cudart/Hints.h"
#include "runtime/host/intercept/cudart/Preloads.h"
#include "runtime/host/intercept/cudart/Streams.h"
#include "runtime/host/intercept/nvtx/Nvtx.h"

#include <dlfcn.h>

using namespace cudasan;

// Only the results of these matter.
namespace cudasan::hook {
#define PASS_THROUGH(Name)                                                     \
  template <class... Arguments> static HOOK(Name, Arguments... Given) {        \
    return C.Real(Given...);                                                   \
  }
PASS_THROUGH(cudaGetLastError)
PASS_THROUGH(cudaPeekAtLastError)
PASS_THROUGH(cudaGetDeviceCount)
PASS_THROUGH(cudaSetDevice)
#undef PASS_THROUGH
} // namespace cudasan::hook

static thread_local bool IsInHook;

// See runtime/shim/AsanStart.cpp, which only our own links add. CUDA cannot
// even start then.
static void warnOfShadowGap(cudaError_t Result) {
  static std::atomic_flag Warned;
  if (Result == cudaErrorMemoryAllocation &&
      dlsym(RTLD_DEFAULT, "__asan_init") &&
      !sanitizer().registry().backend().currentContext() &&
      !Warned.test_and_set())
    warn("CUDA cannot allocate while AddressSanitizer protects its shadow gap; "
         "add protect_shadow_gap=0 to ASAN_OPTIONS");
}

static cudaError_t dispatch(const char *Name, bool HasOwnDefaultStream,
                            const abi::CudaRuntime *Runtime,
                            const RealCall &Handle) {
  IsInHook = true;
  hook::HasOwnDefaultStream = HasOwnDefaultStream;
  if (std::string_view(Name) != "cudaMalloc")
    sanitizer().contents().finishAllocating();
  const cudaError_t Result = Handle();
  warnOfShadowGap(Result);
  observeResult(Result, Name, Runtime);
  IsInHook = false;
  return Result;
}

static void observe(cudaError_t Result, const char *Name,
                    const abi::CudaRuntime *Runtime) {
  dispatch(Name, false, Runtime, [Result] { return Result; });
}

static void allowRecovery() {
  sanitizer().reporter().allowRecovery();
  sanitizer().foreignMemory().allowRecovery();
}

static void enableUninit() { sanitizer().contents().enable(); }

static void noteUnseenWriter(const char *Call) {
  sanitizer().contents().noteUnseenWriter(Call);
}

static void handleRange(uint32_t Request, const void *Begin, size_t Size) {
  sanitizer().handleRange(abi::RangeRequest(Request), {Begin, Size});
}

static void dumpArray(const char *Type, const void *Begin, size_t Count) {
  sanitizer().dumpArray(Type, reinterpret_cast<uint64_t>(Begin), Count);
}

static void noteFallback(const void *HostFunction) {
  sanitizer().launchTally().noteFallback(HostFunction);
}

static void noteShift(const void *From, const void *To) {
  shiftedPointers().noteShift(hook::addressOf(From), hook::addressOf(To));
}

// Under --wrap, the real function of a redirected call is itself a stub.
static bool isNested(const abi::CudaRuntime &Runtime) {
  if (Runtime.IsWrapped)
    noteWrapping();
  return IsInHook;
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
  static constexpr abi::Hooks Table = {
      observe,          discardLaunchResult, allowRecovery, enableUninit,
      noteUnseenWriter, handleRange,         dumpArray,     tools::add,
      noteFallback,     noteShift,
#define CUDASAN_INTERCEPT(Symbol, Name, Parameters, Arguments)                 \
  [](auto C, auto... Given) {                                                  \
    if (isNested(*C.Runtime))                                                  \
      return C.Real(Given...);                                                 \
    return dispatch(#Name, sizeof #Symbol != sizeof #Name, C.Runtime,          \
                    [&] { return hook::Name(C, Given...); });                  \
  },
#include "runtime/abi/Intercepted.def"
  };
  hookCpuDevice(Table);
  return &Table;
}
