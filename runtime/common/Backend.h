// The seam between the runtime and whatever runs kernels. Apart from passing on
// the program's own calls, the runtime reaches CUDA only through these classes.
//
// Any thread may call them. Unless it says so, a call neither waits for the
// program's work, nor disturbs a stream capture, nor changes the error that the
// program will read next. Once a context has ended, its calls do nothing. Any
// other failure that a call cannot return is fatal.

#ifndef CUDASAN_COMMON_BACKEND_H
#define CUDASAN_COMMON_BACKEND_H

#include "runtime/common/BackendContext.h"

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cudasan {

// Names a context: a device's address space, until the device is reset.
struct ContextId {
  // A reset context may come back with the same handle, but not the same
  // serial.
  void *Handle = nullptr;
  uint64_t Serial = 0;
};

struct StreamInfo {
  cudaStream_t Handle = nullptr;
  // The number of the capture in progress. If it is not zero, Id and the flags
  // are unset, since asking for them would end the capture.
  uint64_t Capture = 0;
  // As in ContextId::Handle.
  void *Context = nullptr;
  uint64_t Id = 0;
  bool IsLegacy = false;
  // The legacy stream and the other blocking ones wait for each other.
  bool IsBlocking = false;
};

struct MemoryRange {
  uint64_t Begin;
  uint64_t Size;
  // A device allocation in its own right: not a variable, a pool's block or a
  // mapping.
  bool IsPlainAllocation;
};

// A graph's kernel nodes, those of its child graphs included.
struct GraphListing {
  // For each node, the handle of its kernel.
  std::map<cudaGraphNode_t, void *> Kernels;
  // CUDA does not list the body of a conditional node.
  bool HasHiddenNodes = false;
  cudaGraph_t Graph = nullptr;
};

// The launch that a graph's node makes.
struct KernelNode {
  void *Kernel;
  dim3 Grid, Block;
  size_t Shared;
  void **Arguments;
};

// A node of any kind, without those of its child graph.
struct GraphNode {
  // An opaque node, such as a host function, may wait for anything.
  enum Kind : uint8_t { Idle, Kernel, Copy, Record, Wait, Opaque };
  // The address is zero for a CUDA array, and for what a fill reads.
  struct Side {
    uint64_t Address, RowPitch, LayerPitch;
  };

  cudaGraphNode_t Handle = nullptr;
  Kind What = Idle;
  std::vector<cudaGraphNode_t> After = {};
  // A kernel among those that need not have ended when this one starts.
  cudaGraphNode_t StartsBefore = nullptr;
  cudaGraph_t Child = nullptr;
  const void *Event = nullptr;
  // It has no arguments unless setNode may change it.
  KernelNode Launch = {};
  Side To = {}, From = {};
  // With its width in bytes.
  cudaExtent Size = {};
};

// The arguments of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col. The
// second takes its channels from Box, and only it has the last three.
struct TensorMapRequest {
  abi::TensorMode Mode;
  // A CUtensorMapDataType.
  unsigned Type;
  unsigned Rank;
  uint64_t Address;
  uint64_t Sizes[abi::MaxTensorRank], Strides[abi::MaxTensorRank - 1];
  uint32_t Box[abi::MaxTensorRank], Steps[abi::MaxTensorRank];
  int LowerCorner[abi::MaxTensorRank - 2], UpperCorner[abi::MaxTensorRank - 2];
  uint32_t Pixels;
};
using TensorMapBits = std::array<uint32_t, abi::TensorMapWords>;

enum class Residence : uint8_t { Pageable, Pinned, Managed, Device };

class Backend {
public:
  virtual ~Backend() = default;

  // Has a core dump written when a kernel traps or faults. Call it before CUDA
  // starts. Returns false if the device cannot write core dumps.
  virtual bool enableCoreDump(const std::string & /*Path*/) { return false; }

  virtual std::optional<ContextId> currentContext() = 0;
  virtual std::unique_ptr<BackendContext> open(ContextId Context) = 0;
  // Turns a cudart host stub into a kernel handle in the current context, which
  // is created if need be. Returns null if there is no such kernel.
  virtual void *loadKernel(const abi::CudaRuntime &Runtime,
                           const void *HostFunction) = 0;
  // The same for what the driver API launches: a CUfunction or a CUkernel.
  virtual void *resolveKernel(void *Handle) { return Handle; }
  // A green context shares its memory and modules with the primary one, and
  // counts as that from now on. A null Primary ends this.
  virtual void aliasContext(void * /*Green*/, void * /*Primary*/) {}

  virtual void listKernels(cudaGraph_t /*Graph*/, GraphListing &Into) {
    Into.HasHiddenNodes = true;
  }
  // If CUDA will not list them, one opaque node stands for all.
  virtual std::vector<GraphNode> listNodes(cudaGraph_t) {
    return {{nullptr, GraphNode::Opaque}};
  }
  // Whether StreamOps has added the node. False for all nodes if the backend
  // keeps its own out of the program's sight.
  virtual bool isOwnNode(cudaGraphNode_t) { return false; }

  // Only the copies of kernels need the next four.
  //
  // The graph that Stream is being captured into, and the node of the launch
  // that it has just been given.
  virtual std::pair<cudaGraph_t, cudaGraphNode_t> lastCaptured(cudaStream_t) {
    return {};
  }
  // Empty if kernels may update the node, since putting it back would undo
  // that. The arguments last until the node is changed.
  virtual std::optional<KernelNode> describeReplaceableNode(cudaGraphNode_t) {
    return std::nullopt;
  }
  virtual bool setNode(cudaGraphExec_t, cudaGraphNode_t, const KernelNode &) {
    return false;
  }
  virtual void destroyGraph(cudaGraph_t) {}

  // Stream must not be null. Empty if CUDA refuses the stream.
  virtual std::optional<StreamInfo> describeStream(cudaStream_t Stream) = 0;
  // A number that no other allocation will have, or 0 if none holds Address.
  // Empty if CUDA cannot say.
  virtual std::optional<uint64_t> identify(uint64_t Address) = 0;
  virtual std::optional<MemoryRange> findRange(uint64_t Address) = 0;
  virtual Residence locate(uint64_t Address) = 0;
  // Empty if the array is not made of plain channels.
  virtual std::optional<size_t> elementSize(cudaArray_const_t /*Array*/) {
    return std::nullopt;
  }
  virtual bool hasTensorMaps() { return false; }
  // For the current context. Empty if CUDA refuses.
  virtual std::optional<TensorMapBits>
  encodeTensorMap(const TensorMapRequest &) {
    return std::nullopt;
  }
};

// The type of libcudasan_cpu.so's entry point. The caller owns the result.
using CpuBackendFactory = Backend *();
#define CUDASAN_CPU_BACKEND_FACTORY CUDASAN_SYMBOL(create_cpu_backend)

} // namespace cudasan

#endif // CUDASAN_COMMON_BACKEND_H
