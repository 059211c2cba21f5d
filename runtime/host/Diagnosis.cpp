#include "runtime/host/Diagnosis.h"

#include <algorithm>
#include <tuple>

using namespace cudasan;
using abi::Fault;
using abi::ObjectKind;

static Region regionOf(const Allocation &A) {
  Region R;
  R.Begin = A.Begin;
  R.End = A.end();
  R.Allocated = {A.Allocated.Name, symbolize(A.Allocated.Where)};
  if (A.isFreed())
    R.Freed = {A.Freed.Name, symbolize(A.Freed.Where)};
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
  // A root in a redzone is more likely biased, and belongs where it points.
  if (Source && Target && Record.Origin > Source->end())
    Source = nullptr;
  const Allocation *Near = Source ? Source : Target;

  if (Record.Kind == Fault::Misaligned) {
    R.Kind = ErrorKind::MisalignedAccess;
    Near = Allocations.find(Record.Address);
  } else if (Near) {
    R.Kind = Near->isFreed() ? ErrorKind::UseAfterFree
                             : ErrorKind::GlobalBufferOverflow;
  } else if (Record.Origin == 0 || Record.Address < abi::NullPageSize) {
    R.Kind = ErrorKind::NullDereference;
  } else {
    R.Kind = ErrorKind::WildAccess;
  }
  if (Near)
    R.Nearest = regionOf(*Near);
}

// `fill`, from `void fill<int>(int*)` less its result and parameters.
static std::string launchName(std::string Signature) {
  if (Signature.compare(0, 5, "void ") == 0)
    Signature.erase(0, 5);
  if (Signature.empty() || Signature.back() != ')')
    return Signature;
  size_t Position = Signature.size();
  for (int Depth = 0; Position-- > 0;) {
    Depth += (Signature[Position] == ')') - (Signature[Position] == '(');
    if (Depth == 0)
      break;
  }
  return Signature.substr(0, Position);
}

static Dimensions dimensions(const uint32_t (&D)[3]) {
  return {D[0], D[1], D[2]};
}

static Launch launchOf(const abi::FaultRecord &Record,
                       const std::string &Outermost,
                       const LaunchLog &Launches) {
  Launch L = {"kernel",
              dimensions(Record.GridSize),
              dimensions(Record.BlockSize),
              dimensions(Record.Block),
              dimensions(Record.Thread),
              {}};
  // Otherwise the call chain broke off before it reached the kernel.
  if (Record.Launch & abi::ContextIsLaunch) {
    L.Kernel = launchName(demangle(Outermost));
    for (const StackTrace Place : Launches.findPlaces(
             Outermost, {L.GridSize, L.BlockSize},
             uint32_t(Record.Launch >> abi::ContextDigestShift)))
      L.Places.push_back(symbolize(Place));
  }
  return L;
}

Report cudasan::diagnoseFault(const abi::FaultRecord &Record,
                              const AllocationMap &Allocations,
                              const LaunchLog &Launches) {
  const char *Cursor = Record.Text;
  const auto NextText = [&Cursor] {
    std::string Text = Cursor;
    Cursor += Text.size() + 1;
    return Text;
  };
  const std::string ObjectName = NextText();

  Report R;
  R.Address = Record.Address;
  R.HasAddress = Record.HasAddress;
  R.Access = {Record.Type, Record.Size, Record.Alignment};
  std::string Symbol;
  for (uint32_t I = 0; I < Record.FrameCount; ++I) {
    const abi::RecordedFrame &F = Record.Frames[I];
    Symbol = NextText();
    R.Where.push_back({demangle(Symbol), NextText(), F.Line, F.Column,
                       F.IsUserCode != 0, NextText()});
  }
  R.By = launchOf(Record, Symbol, Launches);

  if (Record.Object == ObjectKind::None) {
    explainByAllocations(Record, Allocations, R);
    return R;
  }
  R.Kind = Record.Kind == Fault::Misaligned ? ErrorKind::MisalignedAccess
                                            : overflowOf(Record.Object);
  R.Nearest = {uint64_t(Record.ObjectBegin),
               uint64_t(Record.ObjectEnd),
               Record.Object,
               ObjectName,
               std::nullopt,
               std::nullopt};
  return R;
}

Report cudasan::diagnoseCall(ErrorKind Kind, const CallRecord &Call,
                             uint64_t Address, const Allocation *Near) {
  Report R;
  R.Kind = Kind;
  R.Address = Address;
  R.Call = Call.Name;
  R.Where = symbolize(Call.Where);
  if (Near)
    R.Nearest = regionOf(*Near);
  return R;
}

std::vector<Report> cudasan::diagnoseLeaks(const AllocationMap &Allocations) {
  std::vector<Report> Leaks;
  std::map<StackTrace, size_t> ByPlace;
  for (const auto &[Begin, A] : Allocations.all()) {
    if (A.isFreed() || A.Kind == MemoryKind::Registered)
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
