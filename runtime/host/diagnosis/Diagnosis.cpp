#include "runtime/host/diagnosis/Diagnosis.h"

#include "runtime/common/TensorMap.h"
#include "runtime/host/support/NvtxRanges.h"
#include "runtime/host/support/Text.h"

#include <algorithm>
#include <sstream>
#include <tuple>

using namespace cudasan;
using abi::Fault;
using abi::ObjectKind;

HostCall cudasan::describeCall(const CallRecord &Call) {
  HostCall Result = {Call.Name, {}};
  Result.Where = symbolize(Call.Where, &Result.Name);
  return Result;
}

Region cudasan::regionOf(const Allocation &A) {
  Region R;
  R.Begin = A.bounds().Begin;
  R.End = A.bounds().End;
  R.Name = A.Name;
  R.Allocated = describeCall(A.Allocated);
  if (A.isFreed())
    R.Freed = describeCall(A.Freed);
  return R;
}

static ErrorKind overflowOf(ObjectKind Kind) {
  if (Kind == ObjectKind::Local || Kind == ObjectKind::Parameter)
    return ErrorKind::LocalBufferOverflow;
  if (Kind == ObjectKind::Shared || Kind == ObjectKind::DynamicShared)
    return ErrorKind::SharedBufferOverflow;
  if (Kind == ObjectKind::Member)
    return ErrorKind::IntraObjectOverflow;
  if (Kind == ObjectKind::Heap)
    return ErrorKind::DeviceHeapOverflow;
  return ErrorKind::DeviceVariableOverflow;
}

// Where an access lands says less about the bug than where its pointer began.
static void explainByAllocations(const abi::FaultRecord &Record,
                                 const AllocationMap &Allocations, Report &R) {
  const bool HasRoot = Record.Origin <= abi::OriginAddressMask;
  const Allocation *Source =
      HasRoot ? Allocations.find(Record.Origin) : nullptr;
  const Allocation *Target = Allocations.find(Record.Address);
  if (!Target)
    Target = Allocations.findReleased(Record.Address);
  // A root pointer in a redzone has more likely been shifted from another
  // allocation, so blame the allocation that the access lands in.
  if (Source && Target && Record.Origin > Source->end())
    Source = nullptr;
  // An access can run from a live mapping into one that has ended.
  if (Source && Target && Target->Kind == MemoryKind::Mapped &&
      Record.Kind == Fault::UseAfterFree)
    Source = nullptr;
  const Allocation *Near = Source ? Source : Target;
  // The root of a one-based array lies before its allocation.
  if (const Allocation *Next = Allocations.findJustAfter(Record.Address);
      Next && HasRoot && Next == Allocations.findJustAfter(Record.Origin))
    Near = Next;

  if (Record.Kind == Fault::Misaligned) {
    R.Kind = ErrorKind::MisalignedAccess;
    Near = Allocations.find(Record.Address);
  } else if (Record.Kind == Fault::InvalidFree) {
    R.Kind = ErrorKind::InvalidFree;
  } else if (Record.Kind == Fault::UseAfterScope) {
    R.Kind = ErrorKind::UseAfterScope;
  } else if (Record.Kind == Fault::Unmapped && Target && !Target->isFreed()) {
    R.Kind = ErrorKind::WildAccess;
    R.Explanation = "the memory is another device's, and peer access is off";
    Near = Target;
  } else if (Near) {
    // The host may have freed it for later in the stream.
    const bool IsFreed =
        Near->isFreed() &&
        (!Near->IsFreePending || Record.Kind == Fault::UseAfterFree);
    R.Kind =
        IsFreed ? ErrorKind::UseAfterFree : ErrorKind::GlobalBufferOverflow;
  } else if (Record.Origin == 0 || Record.Address < abi::NullPageSize) {
    R.Kind = ErrorKind::NullDereference;
  } else {
    R.Kind = ErrorKind::WildAccess;
  }
  if (Near)
    R.Nearest = regionOf(*Near);
  if (R.Nearest && R.Kind == ErrorKind::GlobalBufferOverflow)
    R.Nearest->Freed.reset();
}

static Dimensions dimensions(const uint32_t (&D)[3]) {
  return {D[0], D[1], D[2]};
}

static Launch launchOf(const abi::FaultRecord &Record,
                       const std::string &Outermost) {
  Launch L = {"kernel",
              dimensions(Record.GridSize),
              dimensions(Record.BlockSize),
              dimensions(Record.Block),
              dimensions(Record.Thread),
              {}};
  // Otherwise the call chain broke off before it reached the kernel.
  if (Record.Launch & abi::ContextIsLaunch) {
    L.Symbol = Outermost;
    L.Kernel = launchName(demangle(Outermost));
  }
  return L;
}

namespace {
// Takes a record's texts and frames in their order.
class RecordReader {
public:
  explicit RecordReader(const abi::FaultRecord &Record)
      : Cursor(Record.Text), Frame(Record.Frames) {
    ObjectName = nextText();
    Access = nextStack(Record.FrameCount);
    Outermost = Symbol;
    Allocation = nextStack(Record.AllocationFrameCount);
    Free = nextStack(Record.FreeFrameCount);
    Read = nextStack(Record.ReadFrameCount);
  }

  std::string ObjectName;
  // The symbol of the access's last frame.
  std::string Outermost;
  Stack Access, Allocation, Free, Read;

private:
  std::string nextText() {
    std::string Text = Cursor;
    Cursor += Text.size() + 1;
    return Text;
  }

  Stack nextStack(uint32_t Count) {
    Stack Frames;
    for (; Count; --Count, ++Frame) {
      Symbol = nextText();
      Frames.push_back({demangle(Symbol), nextText(), Frame->Line,
                        Frame->Column, Frame->IsUserCode != 0, nextText(),
                        Frame->IgnoredChecks});
    }
    return Frames;
  }

  const char *Cursor;
  const abi::RecordedFrame *Frame;
  std::string Symbol;
};
} // namespace

static ErrorKind kindOnObject(const abi::FaultRecord &Record) {
  switch (Record.Kind) {
  case Fault::Misaligned:
    return ErrorKind::MisalignedAccess;
  case Fault::UseAfterScope:
    return ErrorKind::UseAfterScope;
  case Fault::UninitializedRead:
    return ErrorKind::UninitializedRead;
  case Fault::DoubleFree:
    return ErrorKind::DoubleFree;
  case Fault::InvalidFree:
    return ErrorKind::InvalidFree;
  default:
    return Record.Object == ObjectKind::Heap && Record.ObjectEnd < 0
               ? ErrorKind::UseAfterFree
               : overflowOf(Record.Object);
  }
}

static void explainByObject(const abi::FaultRecord &Record,
                            const RecordReader &Texts, Report &R) {
  R.Kind = kindOnObject(Record);
  Region &Near = R.Nearest.emplace();
  Near.Begin = Record.ObjectBegin;
  Near.End = std::abs(Record.ObjectEnd);
  Near.Kind = Record.Object;
  std::istringstream Name(Texts.ObjectName);
  std::getline(Name, Near.Name, '\t');
  for (uint64_t Stride = 0; Name >> Stride && Stride;)
    Near.Strides.push_back(Stride);
  if (!Texts.Allocation.empty())
    Near.Allocated = {"device malloc", Texts.Allocation};
  if (!Texts.Free.empty())
    Near.Freed = {"device free", Texts.Free};
}

// The device records few of a read's callers. If the read's outermost function
// is also in the use's stack, the callers are taken from there.
static Stack continueRead(Stack Read, const Stack &Use) {
  const auto Shared =
      std::find_if(Use.begin(), Use.end(), [&](const StackFrame &F) {
        return F.Function == Read.back().Function;
      });
  if (Shared != Use.end())
    Read.insert(Read.end(), std::next(Shared), Use.end());
  return Read;
}

static void explainUnwritten(const abi::FaultRecord &Record,
                             const RecordReader &Texts,
                             const AllocationMap &Allocations, Report &R) {
  R.Kind = ErrorKind::UninitializedRead;
  R.Access = {abi::AccessType::Read, Record.Size};
  R.UsedAt = Texts.Access;
  R.UnwrittenBytes = Record.UnwrittenBytes;
  R.IsEstimate = Record.IsEstimate;
  if (Texts.Read.empty())
    R.Explanation =
        "that is where the value is used; the read itself is unknown";
  else
    R.Where = continueRead(Texts.Read, Texts.Access);
  if (Record.FirstUnwritten)
    R.Explanation = "the unwritten part starts " +
                    std::to_string(Record.FirstUnwritten) +
                    " bytes into the read";

  if (Record.Object != ObjectKind::None) {
    explainByObject(Record, Texts, R);
  } else if (const Allocation *A = Allocations.find(Record.Address);
             A && Record.HasAddress && Record.Size) {
    // The host may have freed it for later in the stream.
    R.Nearest.emplace(regionOf(*A)).Freed.reset();
  }
}

static Dimensions coordinates(uint32_t Index, const uint32_t (&Size)[3]) {
  return {Index % Size[0], Index / Size[0] % Size[1],
          Index / Size[0] / Size[1]};
}

static OtherThread otherThreadOf(const abi::FaultRecord &Record,
                                 const RecordReader &Texts) {
  OtherThread Other;
  Other.Block = coordinates(Record.Other.Block, Record.GridSize);
  Other.Thread = coordinates(Record.Other.Thread, Record.BlockSize);
  Other.Where = continueRead(Texts.Read, Texts.Access);
  return Other;
}

static void explainRace(const abi::FaultRecord &Record,
                        const RecordReader &Texts,
                        const AllocationMap &Allocations, Report &R) {
  if (Record.Object != ObjectKind::None)
    explainByObject(Record, Texts, R);
  else if (const Allocation *A = Allocations.find(Record.Address))
    R.Nearest.emplace(regionOf(*A)).Freed.reset();
  R.Kind = Record.Kind == Fault::SharedRace ? ErrorKind::SharedRace
                                            : ErrorKind::GlobalRace;
  R.Access = {Record.Type, Record.Size, Record.Alignment, Record.Own.Kind};
  R.Other.emplace(otherThreadOf(Record, Texts)).Access = {
      Record.Other.Type, Record.Other.Size, 1, Record.Other.Kind};
  if (abi::RaceCause(Record.Own.Mask) == abi::RaceCause::NoAcquireFence)
    R.Explanation = "a flag hands the memory over, but no fence of a wide "
                    "enough scope comes "
                    "between the flag's read and this access";
}

static void explainMeeting(const abi::FaultRecord &Record,
                           const RecordReader &Texts, Report &R) {
  R.Kind = Record.Kind == Fault::InvalidWarpMask ? ErrorKind::InvalidWarpMask
                                                 : ErrorKind::BarrierDivergence;
  R.Access.reset();
  if (Record.Kind == Fault::Deadlock) {
    R.Explanation = "every thread of the block is waiting or has exited, and "
                    "no barrier has completed for 2 seconds";
    if (!Texts.Read.empty())
      R.Other = otherThreadOf(Record, Texts);
    return;
  }
  if (Texts.Read.empty()) {
    R.WarpMask = Record.Own.Mask;
    R.Explanation = "the mask leaves out the caller, which is lane " +
                    std::to_string(Record.Other.Thread % 32);
    return;
  }
  OtherThread &Other = R.Other.emplace(otherThreadOf(Record, Texts));
  if (Record.Own.Mask)
    R.WarpMask = Record.Own.Mask;
  if (Record.Other.Mask)
    Other.WarpMask = Record.Other.Mask;
  // Blame the thread with the wrong mask, and not the one whose barrier found
  // it out.
  if (!R.WarpMask && Other.WarpMask && R.By) {
    std::swap(R.By->Thread, Other.Thread);
    std::swap(R.Where, Other.Where);
    std::swap(R.WarpMask, Other.WarpMask);
  }
}

static void explainStackOverflow(const abi::FaultRecord &Record, Report &R) {
  R.Kind = ErrorKind::StackOverflow;
  R.Access.reset();
  R.Explanation = "with checks, the recursion has taken " +
                  std::to_string(Record.Size >> 10) +
                  " KiB; if it ends, a higher cudaLimitStackSize makes room";
}

static void explainDeadTexture(const abi::FaultRecord &Record, Report &R) {
  R.Kind = ErrorKind::UseAfterFree;
  R.Address = Record.Address >> abi::TextureKindBits;
  R.Texture = {Record.Address ==
               abi::textureKey(R.Address, abi::TextureKind::Surface)};
}

static std::string describeTensorCopy(const abi::FaultRecord &Record) {
  const TensorMap Map(Record.MapWords);
  std::vector<std::string> Box, At, Sizes, Strides;
  for (unsigned D = 0; D < std::min(Map.rank(), abi::MaxTensorRank); ++D) {
    Box.push_back(std::to_string(Map.box(D)));
    At.push_back(std::to_string(Record.Coordinates[D]));
    Sizes.push_back(std::to_string(Map.size(D)));
    Strides.push_back(std::to_string(Map.stride(D)));
  }
  return "that is a row of a tensor copy of " +
         (Map.mode() == abi::TensorMode::Tiled
              ? join(Box, "x") + " elements"
              : counted(Map.pixels(), "pixel")) +
         " from (" + join(At, ",") + ")\nits map declares " + join(Sizes, "x") +
         " elements at " + hex(Map.address()) + ", with strides of (" +
         join(Strides, ",") + ") bytes";
}

Report cudasan::describeAccess(const abi::FaultRecord &Record) {
  const RecordReader Texts(Record);
  Report R;
  R.Address = Record.Address;
  R.HasAddress = Record.HasAddress;
  if (Record.Kind == Fault::DoubleFree || Record.Kind == Fault::InvalidFree)
    R.Call = "device free";
  else
    R.Access = {Record.Type, Record.Size, Record.Alignment};
  R.Where = Texts.Access;
  R.By = launchOf(Record, Texts.Outermost);
  return R;
}

Report cudasan::diagnoseFault(const abi::FaultRecord &Record,
                              const AllocationMap &Allocations,
                              const LaunchLog &Launches) {
  const RecordReader Texts(Record);
  Report R = describeAccess(Record);
  if (R.By && (Record.Launch & abi::ContextIsLaunch)) {
    const LaunchShape Shape = {R.By->GridSize, R.By->BlockSize};
    const auto Digest = uint32_t(Record.Launch >> abi::ContextDigestShift);
    for (const StackTrace Place :
         Launches.findPlaces(Texts.Outermost, Shape, Digest))
      R.By->Places.push_back(symbolize(Place));
    R.Range = Launches.findRange(Texts.Outermost, Shape, Digest);
  }
  if (Record.Kind == Fault::UninitializedRead)
    explainUnwritten(Record, Texts, Allocations, R);
  else if (Record.Kind == Fault::SharedRace || Record.Kind == Fault::GlobalRace)
    explainRace(Record, Texts, Allocations, R);
  else if (Record.Kind == Fault::BarrierDivergence ||
           Record.Kind == Fault::InvalidWarpMask ||
           Record.Kind == Fault::Deadlock)
    explainMeeting(Record, Texts, R);
  else if (Record.Kind == Fault::StackOverflow)
    explainStackOverflow(Record, R);
  else if (Record.Kind == Fault::DeadTexture)
    explainDeadTexture(Record, R);
  else if (Record.Object == ObjectKind::None)
    explainByAllocations(Record, Allocations, R);
  else
    explainByObject(Record, Texts, R);
  if (Record.IsTensorCopy && R.Explanation.empty())
    R.Explanation = describeTensorCopy(Record);
  return R;
}

Report cudasan::diagnoseCall(ErrorKind Kind, const CallRecord &Call,
                             uint64_t Address, const Allocation *Near) {
  Report R;
  R.Kind = Kind;
  R.Address = Address;
  R.Call = Call.Name;
  if (Kind != ErrorKind::MemoryLeak)
    R.Range = currentRange();
  R.Where = symbolize(Call.Where, &R.Call);
  if (Near)
    R.Nearest = regionOf(*Near);
  return R;
}

void cudasan::explainOperand(Report &R, const Operand &Of) {
  const Region &Object = *R.Nearest;
  R.Explanation = Of.Name;
  if (Object.Freed) {
    R.Explanation += " points into memory that has been freed";
    return;
  }
  std::vector<std::string> Reasons;
  for (const Operand::Given &Each : Of.Reasons)
    if (!Each.Name.empty())
      Reasons.push_back(std::string(Each.Name) + "=" +
                        std::to_string(Each.Value));
  const bool IsInside = Object.Begin <= Of.Address && Of.Address < Object.End;
  R.Explanation +=
      " needs " + counted(Of.elements(), "element") + " for " +
      join(Reasons, ", ") + ", and has " +
      std::to_string(IsInside ? (Object.End - Of.Address) / Of.ElementSize : 0);
}

std::vector<Report> cudasan::diagnoseLeaks(const AllocationMap &Allocations) {
  std::vector<Report> Leaks;
  std::map<StackTrace, size_t> ByPlace;
  for (const auto &[Begin, A] : Allocations.all()) {
    if (!A.canLeak())
      continue;
    const auto [Place, IsNew] =
        ByPlace.try_emplace(A.Allocated.Where, Leaks.size());
    if (IsNew)
      Leaks.push_back(
          diagnoseCall(ErrorKind::MemoryLeak, A.Allocated, Begin, nullptr));
    ++Leaks[Place->second].LeakedCount;
    Leaks[Place->second].LeakedBytes += A.Size;
  }
  std::sort(Leaks.begin(), Leaks.end(), [](const Report &A, const Report &B) {
    return std::tie(B.LeakedBytes, A.Address) <
           std::tie(A.LeakedBytes, B.Address);
  });
  return Leaks;
}
