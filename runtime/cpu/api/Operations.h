// The kinds of work that a stream or a graph node can hold. An operation is
// checked when it is made and never changes afterwards, so graphs share them.

#ifndef CUDASAN_CPU_API_OPERATIONS_H
#define CUDASAN_CPU_API_OPERATIONS_H

#include "runtime/cpu/api/Modules.h"

namespace cudasan::cpu::api {

// By itself it is the operation that does nothing.
struct Operation : std::enable_shared_from_this<Operation> {
  virtual ~Operation() = default;

  virtual cudaGraphNodeType type() const { return cudaGraphNodeTypeEmpty; }
  virtual TaskRef schedule(Device &D, const TaskList &After) const {
    return addTask(D, After);
  }
};

using OperationRef = std::shared_ptr<const Operation>;

// An operation that is one task, which a failed device skips.
struct SimpleOperation : Operation {
  TaskRef schedule(Device &D, const TaskList &After) const override {
    return addTask(D, After, work(D));
  }

  std::function<void()> work(Device &D) const {
    return [this, Kept = shared_from_this(), &D] {
      if (D.Fault == cudaSuccess)
        run(D);
    };
  }

  // The rules for Task::Work apply.
  virtual void run(Device &D) const = 0;
};

struct Launch final : SimpleOperation {
  // It copies the arguments.
  Launch(Device &Target, const cudaKernelNodeParams &Given, bool IsCooperative);

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeKernel; }
  TaskRef schedule(Device &, const TaskList &After) const override {
    return SimpleOperation::schedule(Target, After);
  }
  void run(Device &D) const override;

  Device &Target;
  const std::shared_ptr<Kernel> Function;
  const bool IsCooperative;
  cudaKernelNodeParams Parameters;

private:
  void copyArguments();

  std::vector<char> ArgumentBytes;
  std::vector<void *> Arguments;
};

void launchKernel(const cudaLaunchConfig_t &Config, const void *Function,
                  void **Arguments);

enum class Place : uint8_t { Pageable, Pinned, Managed, Device, Variable };

// Where one side of a copy or a fill lies.
struct Region {
  char *row(size_t Y, size_t Z) const {
    return Begin + Z * SlicePitch + Y * Pitch;
  }

  char *Begin = nullptr;
  size_t Pitch = 0;
  size_t SlicePitch = 0;
  Place Where = Place::Pageable;
};

struct Copy final : SimpleOperation {
  explicit Copy(const cudaMemcpy3DParms &Given);

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeMemcpy; }
  void run(Device &D) const override;
  // Takes the source's contents now.
  void stageSource();

  const cudaMemcpy3DParms Parameters;
  Region To, From;

private:
  std::vector<char> Staged;
};

cudaMemcpy3DParms linearCopy(void *To, const void *From, size_t Size,
                             cudaMemcpyKind Kind);
cudaMemcpy3DParms copyToSymbol(const void *Symbol, const void *From,
                               size_t Size, size_t Offset, cudaMemcpyKind Kind);
cudaMemcpy3DParms copyFromSymbol(void *To, const void *Symbol, size_t Size,
                                 size_t Offset, cudaMemcpyKind Kind);

struct Fill final : SimpleOperation {
  explicit Fill(const cudaMemsetParams &Given, size_t Depth = 1,
                size_t RowsPerSlice = 0);

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeMemset; }
  void run(Device &D) const override;

  const cudaMemsetParams Parameters;
  const size_t Depth;
  Region To;
};

enum class Timing : uint8_t { Synchronous, Asynchronous };

void submitFill(const std::shared_ptr<Fill> &F, Timing When,
                cudaStream_t Handle);

struct HostCall final : SimpleOperation {
  explicit HostCall(const cudaHostNodeParams &Given) : Parameters(Given) {
    require(Given.fn);
  }

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeHost; }
  void run(Device &D) const override;

  const cudaHostNodeParams Parameters;
};

struct EventOperation : Operation {
  explicit EventOperation(cudaEvent_t Handle);

  cudaEvent_t Handle;
};

struct EventRecord final : EventOperation {
  using EventOperation::EventOperation;

  cudaGraphNodeType type() const override {
    return cudaGraphNodeTypeEventRecord;
  }
  TaskRef schedule(Device &D, const TaskList &After) const override;
};

struct EventWait final : EventOperation {
  using EventOperation::EventOperation;

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeWaitEvent; }
  TaskRef schedule(Device &D, const TaskList &After) const override;
};

// Its memory has the same address in every launch.
struct GraphAllocate final : SimpleOperation {
  explicit GraphAllocate(const cudaMemAllocNodeParams &Given);

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeMemAlloc; }
  void run(Device &) const override { Memory->IsLive = true; }

  cudaMemAllocNodeParams Parameters;
  std::shared_ptr<Allocation> Memory;

private:
  std::vector<cudaMemAccessDesc> Access;
};

struct OrderedFree final : SimpleOperation {
  explicit OrderedFree(Allocation &A) : Memory(A.shared_from_this()) {}

  cudaGraphNodeType type() const override { return cudaGraphNodeTypeMemFree; }
  void run(Device &) const override {
    Memory->IsLive = false;
    Memory->discardContents();
  }

  const std::shared_ptr<Allocation> Memory;
};

// A graph can free only what a graph allocates.
OperationRef makeGraphFree(void *Pointer);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_OPERATIONS_H
