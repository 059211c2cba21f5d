// Streams, events, and the capture of streams into graphs. The program owns
// streams and events through their handles; tasks outlive both.

#ifndef CUDASAN_CPU_API_STREAM_H
#define CUDASAN_CPU_API_STREAM_H

#include "runtime/cpu/api/Operations.h"

namespace cudasan::cpu::api {

struct Stream;
using NodeHandles = std::vector<cudaGraphNode_t>;

struct Capture {
  // Fails the call, and with it the capture.
  [[noreturn]] void invalidate(cudaError_t Code) {
    IsInvalidated = true;
    fail(Code);
  }

  cudaGraph_t Target = nullptr;
  bool OwnsTarget = false;
  uint64_t Id = 0;
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal;
  std::thread::id Thread;
  // The first is the one that began it.
  std::vector<Stream *> Streams;
  bool IsInvalidated = false;
};

struct Stream : Handled<Stream, cudaStream_t, cudaErrorInvalidResourceHandle> {
  Stream(Device &Owner, unsigned Flags) : Owner(Owner), Flags(Flags) {}
  ~Stream() override;

  bool isLegacy() const { return handle() == Owner.LegacyStream; }
  bool isBlocking() const { return !(Flags & cudaStreamNonBlocking); }

  // Adds the operation to the stream, or to the graph that it is capturing.
  void submit(const OperationRef &Op);
  // The same for the sanitizer's work, which a graph does not show.
  void submitHidden(const OperationRef &Op);
  // Returns when the operation has run. A capture does not allow that.
  void submitAndWait(const SimpleOperation &Op);

  // The next task must follow predecessors(), and then be passed to append().
  TaskList predecessors() const;
  void append(const TaskRef &T);
  void forbidCapture() const;

  Device &Owner;
  const unsigned Flags;
  TaskRef Last;
  // All are hints, the priority too.
  std::map<cudaStreamAttrID, cudaStreamAttrValue> Attributes;

  std::shared_ptr<Capture> Capturing;
  // What the next captured node will depend on.
  NodeHandles CaptureTails, HiddenTails;
  // All default, for cudaStreamGetCaptureInfo to point to.
  std::vector<cudaGraphEdgeData> CaptureEdges;
};

struct Event : Handled<Event, cudaEvent_t, cudaErrorInvalidResourceHandle> {
  Event(Device &Owner, unsigned Flags) : Owner(Owner), Flags(Flags) {}

  Device &Owner;
  const unsigned Flags;
  // Its latest record is a task, a point in a capture, or neither.
  TaskRef Recorded;
  bool IsCaptured = false;
  std::weak_ptr<Capture> CapturedIn;
  NodeHandles CaptureTails, HiddenTails;
};

// Resolves the default streams too, and fails if the device has.
Stream &streamFor(cudaStream_t Handle);
void recordEvent(Event &E, Stream &S);
void destroyStreamsAndEvents(const Device &D);

// Returns the new node.
cudaGraphNode_t captureOperation(Stream &S, const OperationRef &Op);
void captureHidden(Stream &S, const OperationRef &Op);
void waitInCapture(Stream &S, const Event &E);
void leaveCapture(Stream &S);

// These fail, and invalidate the captures concerned, where CUDA forbids a call
// during a capture: one that the capture mode counts as unsafe, one that waits
// for the whole device, and one that uses the legacy stream.
void forbidUnsafeCall();
void forbidCapturesOn(const Device &D);
void forbidBlockingCapturesOn(const Device &D);

} // namespace cudasan::cpu::api

#endif // CUDASAN_CPU_API_STREAM_H
