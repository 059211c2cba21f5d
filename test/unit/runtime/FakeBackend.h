// A Backend whose devices are host memory, and which keeps a record of what the
// runtime asked of them.

#ifndef CUDASAN_TEST_UNIT_RUNTIME_FAKEBACKEND_H
#define CUDASAN_TEST_UNIT_RUNTIME_FAKEBACKEND_H

#include "runtime/abi/Device.h"
#include "test/unit/runtime/FakeStorage.h"

#include <atomic>
#include <mutex>

namespace cudasan::test {

// Host functions are told apart by address.
inline const char CheckedKernel = 0, PlainKernel = 0;

struct FakeGpu {
  uint64_t Serial = 0;
  FakeStorage Memory;
  // That of the one sanitized module.
  abi::ModuleState Module = {};

  bool CanSynchronize = true;
  bool HasFaulted = false;
  bool HasUnboundedStack = false;
  size_t StackLimit = 1024;
  // Stands for the kernels that run while the host waits.
  std::function<void()> DuringWait = [] {};
  std::function<void(uint64_t)> DuringRelease = [](uint64_t) {};

  std::atomic<unsigned> TimesOpened = 0;
  std::mutex ReleaseMutex;
  // Each address, and whether it is host memory.
  std::vector<std::pair<uint64_t, bool>> Released;
};

// As in CUDA, each thread has its own.
inline thread_local FakeGpu *CurrentGpu = nullptr;

class FakeContext : public BackendContext {
public:
  explicit FakeContext(FakeGpu &Gpu) : Gpu(Gpu) { ++Gpu.TimesOpened; }

  uint64_t allocate(size_t Size) override { return Gpu.Memory.allocate(Size); }
  void write(uint64_t Address, const void *Data, size_t Size) override {
    Gpu.Memory.write(Address, Data, Size);
  }
  void finishWrites() override { Gpu.Memory.finishWrites(); }
  uint64_t mapHostMemory(void *Memory, size_t) override {
    return reinterpret_cast<uint64_t>(Memory);
  }
  KernelInfo describe(void *Kernel) override {
    if (Kernel != &CheckedKernel)
      return {"plain", {}, 0, false};
    return {"checked",
            {},
            reinterpret_cast<uint64_t>(&Gpu.Module),
            Gpu.HasUnboundedStack};
  }
  bool read(uint64_t Address, void *Data, size_t Size) override {
    std::memcpy(Data, reinterpret_cast<const void *>(Address), Size);
    return true;
  }
  size_t limit(cudaLimit) override { return Gpu.StackLimit; }
  bool setLimit(cudaLimit, size_t Bytes) override {
    Gpu.StackLimit = Bytes;
    return true;
  }
  bool synchronizeLikeFree() override {
    Gpu.DuringWait();
    return Gpu.CanSynchronize;
  }
  void release(uint64_t Address, bool IsHostMemory) override {
    Gpu.DuringRelease(Address);
    const std::lock_guard Lock(Gpu.ReleaseMutex);
    Gpu.Released.emplace_back(Address, IsHostMemory);
  }
  void waitUntilIdle() override { Gpu.DuringWait(); }
  bool hasFaulted() override { return Gpu.HasFaulted; }

private:
  FakeGpu &Gpu;
};

class FakeBackend : public Backend {
public:
  std::optional<ContextId> currentContext() override {
    if (!CurrentGpu)
      return std::nullopt;
    return ContextId{CurrentGpu, CurrentGpu->Serial};
  }
  std::unique_ptr<BackendContext> open(ContextId Context) override {
    return std::make_unique<FakeContext>(
        *static_cast<FakeGpu *>(Context.Handle));
  }
  void *loadKernel(const abi::CudaRuntime &,
                   const void *HostFunction) override {
    return const_cast<void *>(HostFunction);
  }
};

} // namespace cudasan::test

#endif // CUDASAN_TEST_UNIT_RUNTIME_FAKEBACKEND_H
