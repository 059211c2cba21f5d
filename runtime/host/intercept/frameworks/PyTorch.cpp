// PyTorch's caching allocator tells its profiler of each block, but by the
// rounded size. The size that was asked for passes through Allocator::allocate.
// Both are hooked, through the few parts of c10's ABI that are declared here.

#include "runtime/host/intercept/frameworks/Frameworks.h"
#include "runtime/host/support/Addresses.h"
#include "runtime/host/support/Interpose.h"
#include "runtime/host/support/Output.h"

#include <dlfcn.h>
#include <utility>

using namespace cudasan;

namespace {
struct C10Device {
  static constexpr int8_t Cuda = 1;
  int8_t Type, Index;
};

struct C10Stream {
  C10Device Device;
  int64_t Id;
};

struct C10Functions {
  // Size is negative for a block that is taken back.
  void (*ReportBlock)(void *Begin, int64_t Size, size_t Allocated,
                      size_t Reserved, C10Device);
  // A member function that returns a DataPtr in Result.
  void *(*Allocate)(void *Result, void *Allocator, size_t Size);
  C10Stream (*CurrentStream)(int8_t DeviceIndex);
  cudaStream_t (*HandleOf)(const C10Stream *);
};

// A call to allocate that is in progress, and the block that it has got.
struct Allocating {
  Allocating() : Outer(std::exchange(Innermost, this)) {}
  Allocating(const Allocating &) = delete;
  ~Allocating() { Innermost = Outer; }

  static inline thread_local Allocating *Innermost = nullptr;
  Allocating *const Outer;
  Span Block;
  int8_t DeviceIndex = 0;
};
} // namespace

static C10Functions C10;
static Framework PyTorch;

static void reportBlock(void *Begin, int64_t Size, size_t Allocated,
                        size_t Reserved, C10Device On) {
  C10.ReportBlock(Begin, Size, Allocated, Reserved, On);
  if (On.Type != C10Device::Cuda)
    return;
  const Span Block = {Begin, uint64_t(Size)};
  if (Size < 0) {
    takeBackTensor(PyTorch, addressOf(Begin));
  } else if (Allocating *Call = Allocating::Innermost;
             Call && !Call->Block.Begin) {
    Call->Block = Block;
    Call->DeviceIndex = On.Index;
  } else {
    handOutTensor(PyTorch, Block, Block.Size, nullptr);
  }
}

static void *allocateTensor(void *Result, void *Allocator, size_t Size) {
  Allocating Call; // NOLINT(misc-const-correctness): reportBlock sets it.
  C10.Allocate(Result, Allocator, Size);
  const auto Find = [&Call] {
    const C10Stream Stream = C10.CurrentStream(Call.DeviceIndex);
    return C10.HandleOf(&Stream);
  };
  // With the cache off, or another back end, there is no block.
  if (const FunctionRef<cudaStream_t()> FindStream = Find; Call.Block.Begin)
    handOutTensor(PyTorch, {Call.Block.Begin, std::min(Size, Call.Block.Size)},
                  Call.Block.Size, &FindStream);
  return Result;
}

template <class Pointer>
static bool findSymbol(void *Library, const char *Symbol, Pointer &Into) {
  Into = reinterpret_cast<Pointer>(dlsym(Library, Symbol));
  return Into;
}

void cudasan::hookPyTorch() {
  static bool IsDone;
  void *const Cuda =
      IsDone ? nullptr : dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  void *const Core =
      Cuda ? dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!Core)
    return;
  IsDone = true;
  constexpr char ReportSymbol[] =
      "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
  // The allocator's virtual functions start with two destructors.
  constexpr size_t AllocateSlot = 2;
  void ****Allocator = nullptr;
  if (findSymbol(Core, ReportSymbol, C10.ReportBlock) &&
      findSymbol(Cuda, "_ZN3c104cuda20CUDACachingAllocator9allocatorE",
                 Allocator) &&
      *Allocator &&
      findSymbol(Cuda, "_ZN3c104cuda20getCurrentCUDAStreamEa",
                 C10.CurrentStream) &&
      findSymbol(Cuda, "_ZNK3c104cuda10CUDAStream6streamEv", C10.HandleOf)) {
    PyTorch = addFramework("PyTorch");
    void **Slot = **Allocator + AllocateSlot;
    C10.Allocate = reinterpret_cast<decltype(C10.Allocate)>(*Slot);
    void *Real = nullptr;
    if (interpose(
            Core,
            {{ReportSymbol, reinterpret_cast<void *>(reportBlock), &Real}},
            Spread::ByLoader) &&
        overwritePointer(Slot, reinterpret_cast<void *>(allocateTensor)))
      return;
  }
  warn("this PyTorch's allocator cannot be followed, so its tensors have no "
       "bounds of their own; "
       "PYTORCH_NO_CUDA_MEMORY_CACHING=1 gives them some");
}
