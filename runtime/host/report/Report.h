// A bug as data. It refers to nothing in the process, so any writer can show
// it.

#ifndef CUDASAN_HOST_REPORT_REPORT_H
#define CUDASAN_HOST_REPORT_REPORT_H

#include "runtime/abi/Threads.h"
#include "runtime/host/support/Types.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace cudasan {

enum class ErrorKind : uint8_t {
#define ERROR_KIND(Enumerator, ...) Enumerator,
#include "runtime/common/ErrorKinds.def"
};

// A call to CUDA from the host, or to malloc or free in a kernel.
struct HostCall {
  std::string Name;
  Stack Where;
};

struct Region {
  uint64_t Begin = 0;
  uint64_t End = 0;
  // None for an allocation.
  abi::ObjectKind Kind = abi::ObjectKind::None;
  std::string Name;
  std::optional<HostCall> Allocated;
  std::optional<HostCall> Freed;
  // The name of the program's pool that the region comes from.
  std::string PoolName = {};
  // The stride in bytes of each dimension of a variable that is an array.
  std::vector<uint64_t> Strides = {};
};

struct BadAccess {
  abi::AccessType Type = abi::AccessType::Read;
  uint64_t Size = 0;
  unsigned Alignment = 1;
  abi::AccessKind Kind = abi::AccessKind::Plain;
};

// An argument of a kernel, or a field of an argument.
struct KernelArgument {
  // As in "float *Out = 0x7f00: 32 elements".
  std::string Text;
  // What a pointer points into.
  std::optional<Region> Target = std::nullopt;
};

struct Launch {
  std::string Kernel;
  Dimensions GridSize;
  Dimensions BlockSize;
  Dimensions Block;
  Dimensions Thread;
  // Where the kernel was launched. There are several places if each launched it
  // with the same arguments.
  std::vector<Stack> Places;
  // Empty if the kernel is unknown.
  std::string Symbol = {};
  std::vector<KernelArgument> Arguments = {};
};

// The second thread of a race, or a thread that the reporting one would wait
// for in vain.
struct OtherThread {
  Dimensions Block;
  Dimensions Thread;
  // Set for a race. The size is zero if it is unknown.
  std::optional<BadAccess> Access;
  std::optional<uint32_t> WarpMask;
  Stack Where;
};

// One side of a race between streams, or with the host.
struct RaceParty {
  // A kernel, a call such as cudaMemcpyAsync, or "the host".
  std::string Name;
  // Empty for the host.
  std::string Stream;
  // Empty unless it is a kernel.
  std::string Symbol;
  BadAccess Access;
  Stack Where;
  // The call that put a kernel in its graph, and the one that enqueued it or
  // its graph.
  std::optional<HostCall> Defined, Enqueued;
  bool IsInGraph = false;
};

// A call in one of the two racing streams.
struct TimelineStep {
  bool IsInLaterStream;
  bool Races;
  std::string Name;
  Stack Where;
};

struct StreamRace {
  // In the order of the program's calls.
  RaceParty Earlier, Later;
  // How many bytes the two places share, and where the last ends.
  uint64_t SharedBytes = 0, SharedEnd = 0;
  std::optional<HostCall> LastOrdered;
  std::string Remedy;
  // Some of the calls since LastOrdered, oldest first.
  std::vector<TimelineStep> Timeline;
};

// A texture or surface object that is dead.
struct DeadTexture {
  bool IsSurface = false;
  // Freed is of its memory or array.
  std::optional<HostCall> Created = {}, Destroyed = {}, Freed = {};
};

struct Report {
  ErrorKind Kind = ErrorKind::WildAccess;
  uint64_t Address = 0;
  // If false, Address is an offset into the region.
  bool HasAddress = true;
  std::optional<BadAccess> Access;
  // Who did it: a thread of a launch, this call, or both.
  std::optional<Launch> By;
  std::string Call;
  Stack Where;
  // For an uninitialized read: where its value mattered. The access has no size
  // if its place in memory is unknown.
  Stack UsedAt;
  // Empty unless the thread is in a warp operation.
  std::optional<uint32_t> WarpMask;
  std::optional<OtherThread> Other;
  // Access and Where are then those of its later party.
  std::optional<StreamRace> Race;
  std::optional<Region> Nearest;
  // Address is then its handle, and the access has no size.
  std::optional<DeadTexture> Texture;
  // The element in the source's terms, as a sentence.
  std::string Index;
  uint64_t ElementSize = 0;
  // The unwritten bytes in the region; zero if they were not counted.
  uint64_t UnwrittenBytes = 0;
  bool IsEstimate = false;
  // The NVTX ranges around the launch or the call, outermost first.
  std::string Range;
  // What the kind alone does not say.
  std::string Explanation;
  // Zero unless the program went on, and the threads were counted.
  uint64_t RecoveredThreads = 0;
  // For a leak: the allocations made at the same place.
  uint64_t LeakedCount = 0;
  uint64_t LeakedBytes = 0;
  // For a kernel fault: what the kernel did, as in "failed an assertion", and
  // the name and launch of each kernel that it may be, the likeliest first.
  std::string Fault;
  std::vector<HostCall> Suspects;
};

const char *nameOf(ErrorKind Kind);
std::string nounFor(const Region &R);
// As in "fill", or "fill or scale". R must have suspects.
std::string nameSuspects(const Report &R);
// The innermost frame in the user's code, or else the innermost, if any.
const StackFrame *blamedFrame(const Stack &Frames);
// The test that made the launch or the call, or an empty string.
std::string testOf(const Report &R);
// The frame that the last line names, if there is one.
const StackFrame *siteOf(const Report &R);

struct ReportStyle {
  bool InColor = false;
  // Leaves out runs of library frames, and long template arguments.
  bool IsFolded = false;
};

// The text that users read, with paths below Directory made relative.
std::string formatReport(const Report &R, const std::string &Prefix,
                         const std::string &Directory, ReportStyle Style = {});
// The frames as a report shows them, without the last newline.
std::string formatStack(const Stack &Frames, const std::string &Directory);
// The lines that say where R's address lies.
std::string formatAddress(const Report &R, const std::string &Directory);
// A report's last line, from the kind on.
std::string summarize(const Report &R, const std::string &Directory);

} // namespace cudasan

#endif // CUDASAN_HOST_REPORT_REPORT_H
