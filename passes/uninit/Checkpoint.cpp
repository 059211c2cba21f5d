#include "passes/uninit/Checkpoint.h"

#include "passes/support/Debug.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/uninit/Locals.h"
#include "passes/uninit/PoisonTest.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;
using namespace cudasan::uninit;

CUDASAN_STATISTIC(NumCheckpoints, "uninit",
                  "Branches that the poison tests share");
CUDASAN_STATISTIC(NumByteTests, "uninit",
                  "Checkpoints that test bytes in two steps");

unsigned Checkpoints::takeFlags(unsigned Count) {
  if (NextFlag + Count > abi::ComputedFlag)
    NextFlag = 0;
  return std::exchange(NextFlag, NextFlag + Count);
}

void Checkpoints::addMatch(const Probe &P, bool IsStore) {
  if (P.Pointer && P.Site.Unit == 1 && !isAtomic(P.Site.Kind))
    Pending.Bytes.emplace_back(P, IsStore);
  else
    Pending.Matches.push_back(P.Matches);
}

void Checkpoints::addToRun(Event::Action Does, const Probe &P, Flags *Result) {
  constexpr int64_t MaxDistance = int64_t(1) << 30;
  addMatch(P, Does == Event::Stores);
  Event New = {Does, P.Pointer, P.IsActive};
  New.Sites.push_back(P.Site);
  New.Result = Result;
  if (P.Pointer && !P.IsActive) {
    New.Family = AddressFamily::of(Address::of(P.Pointer, F.getDataLayout()));
    for (Event &Run : reverse(Pending.Events)) {
      // Loads must see the marks of earlier stores, and no later ones.
      if (Run.Does != Does && Run.Does != Event::Use)
        break;
      const auto Distance =
          int64_t(uint64_t(New.Family.Constant) - Run.Family.Constant);
      if (Run.Does != Does || Run.Result != Result ||
          Run.Family.Variable != New.Family.Variable ||
          Distance <= -MaxDistance || MaxDistance <= Distance)
        continue;
      Run.Sites.push_back(P.Site);
      Run.Sites.back().Offset += int32_t(Distance);
      // What is stored is marked only after its use has been reported.
      if (Does == Event::Stores)
        std::rotate(&Run, &Run + 1,
                    Pending.Events.data() + Pending.Events.size());
      return;
    }
  }
  Pending.Events.push_back(std::move(New));
}

Term Checkpoints::addLoad(Probe P, const PointsTo &From) {
  const unsigned Count = P.Site.Size / P.Site.Unit;
  P.Site.FirstFlag = takeFlags(Count);
  const uint32_t Mask = maskTrailingOnes<uint32_t>(Count) << P.Site.FirstFlag;
  if (Pending.Results.empty() || (Pending.UsedFlags & Mask)) {
    Pending.Results.push_back(&Pool.create());
    Pending.UsedFlags = 0;
  }
  Pending.UsedFlags |= Mask;
  // The runtime does not look at an atomic's memory again.
  if (!isAtomic(P.Site.Kind))
    Pending.Loaded.push_back(
        {P.Pointer, Address::of(P.Pointer, F.getDataLayout()).Base, From});
  addToRun(Event::Loads, P, Pending.Results.back());
  return {Pending.Results.back(), 1U << P.Site.FirstFlag, APInt()};
}

// A register's flag is known without a cold block, so the read is recorded only
// if a use needs it.
Term Checkpoints::addRegister(Instruction &Read) {
  Flags &Source = Pool.create();
  Source.Register = &Read;
  Source.RegisterFlag = takeFlags(1);
  const uint32_t Mask = 1U << Source.RegisterFlag;
  IRBuilder<> B(&Read);
  Source.Known =
      B.CreateSelect(Read.getOperand(0), B.getInt32(Mask), B.getInt32(0));
  return {&Source, Mask, APInt()};
}

void Checkpoints::noteRegisterReads(const Taint &T) {
  T.forEachSource([this](Flags &Source, uint32_t) {
    const std::optional<RegisterRead> Read =
        Source.Register ? RegisterRead::of(*Source.Register) : std::nullopt;
    if (!Read)
      return;
    ValueSite Site = {bestLocation(*Source.Register), abi::ValueKind::Register};
    Site.Variable = Read->Variable;
    Site.Offset = int32_t(Read->Offset);
    Site.Size = Site.Unit =
        F.getDataLayout().getTypeStoreSize(Source.Register->getType());
    Site.FirstFlag = Source.RegisterFlag;
    addToRun(Event::Loads,
             {nullptr, Site, Read->IsUnwritten, Read->IsUnwritten}, nullptr);
  });
}

void Checkpoints::addStore(const Probe &P, const PointsTo &To,
                           ArrayRef<Taint> Units, bool RestoresPoison) {
  Pending.HasStores |= !isAtomic(P.Site.Kind);
  if (all_of(Units, [](const Taint &T) { return T.empty(); }))
    return addToRun(Event::Stores, P, nullptr);
  if (RestoresPoison)
    addMatch(P, /*IsStore=*/true);
  else
    Pending.Matches.push_back(P.Matches);
  for (const Taint &Unit : Units)
    for (const Term &T : Unit)
      // An unwritten value that was only copied is the poison itself, so the
      // store's own match finds it.
      if (T.Is != Change::Copied || RestoresPoison) {
        Taint Trigger;
        Trigger.add({T.Source, T.Mask, APInt(1, 1)});
        noteRegisterReads(Trigger);
        Pending.Triggers.add(Trigger);
      }
  Pending.Events.push_back(
      {Event::FlaggedStore,
       P.Pointer,
       P.IsActive,
       AddressFamily::of(Address::of(P.Pointer, F.getDataLayout())),
       {P.Site},
       SmallVector<Taint, 1>(Units),
       nullptr,
       To,
       RestoresPoison});
}

void Checkpoints::addUse(Batch &To, const DILocation *Where, const Taint &T) {
  const Taint Used =
      T.map([](Term &Each) { Each = {Each.Source, Each.Mask, APInt(1, 1)}; });
  To.Triggers.add(Used);
  // Unrolling makes many uses on one line, which can share a call.
  for (Event &Earlier : reverse(To.Events))
    if (Earlier.Does == Event::Use && Earlier.Sites.front().Where == Where)
      return Earlier.Taints.front().add(Used);
    else if (Earlier.Does != Event::Stores)
      break;
  To.Events.push_back({Event::Use, nullptr, nullptr, {}, {{Where}}, {Used}});
}

void Checkpoints::addUse(const Instruction &At, const Taint &T) {
  if (T.empty())
    return;
  noteRegisterReads(T);
  addUse(Pending, bestLocation(At), T);
}

static bool readsAnyOf(const Taint &T, ArrayRef<Flags *> Sources) {
  bool Reads = false;
  T.forEachSource([&](Flags &Source, uint32_t) {
    Reads |= is_contained(Sources, &Source);
  });
  return Reads;
}

bool Checkpoints::isPending(const Taint &T) const {
  bool Is = false;
  T.forEachSource([&](Flags &Source, uint32_t) {
    Is |= Source.Register || is_contained(Pending.Results, &Source);
  });
  return Is;
}

void Checkpoints::useBefore(
    Instruction &At, ArrayRef<std::pair<const DILocation *, Taint>> Uses) {
  bool IsNew = false;
  for (const auto &[Where, T] : Uses) {
    if (T.empty())
      continue;
    const bool CanJoin = Placed.Before && T.depth() == 0 && !isPending(T);
    noteRegisterReads(T);
    addUse(CanJoin ? Placed : Pending, Where, T);
    IsNew |= !CanJoin;
  }
  if (IsNew)
    place(At);
}

void Checkpoints::place(Instruction &Before) {
  emitPlaced();
  if (Pending.Events.empty())
    return;
  Placed = std::exchange(Pending, {});
  Placed.Before = &Before;
}

Value *Checkpoints::emitWanted(FlagEmitter &Emitter, const Wanted &W) const {
  return Emitter.emit(simplify(W.Formula), W.NotesComputation);
}

SmallVector<Value *> Checkpoints::flush(Instruction &Before,
                                        ArrayRef<Wanted> Results) {
  for (const Wanted &W : Results)
    noteRegisterReads(simplify(W.Formula));
  if (!Pending.Events.empty())
    place(Before);
  SmallVector<Value *> Words(Results.size());
  emitPlaced(Placed.Before == &Before ? Results : ArrayRef<Wanted>(), Words);
  IRBuilder<> B(&Before);
  FlagEmitter Emitter(B);
  for (const auto &[W, Word] : zip(Results, Words))
    if (!Word)
      Word = emitWanted(Emitter, W);
  return Words;
}

Value *Checkpoints::emitFlags(const Wanted &W, Instruction &Before) {
  if (isPending(W.Formula))
    return flush(Before, W).front();
  emitPlaced();
  IRBuilder<> B(&Before);
  FlagEmitter Emitter(B);
  return emitWanted(Emitter, W);
}

bool Checkpoints::isCrowded() const {
  return count_if(Pending.Events, [](const Event &E) {
           return E.Does == Event::Loads;
         }) >= threshold::MaxPendingLoads;
}

bool Checkpoints::hasLoadFrom(const Value *Base) const {
  return any_of(Pending.Loaded,
                [Base](const LoadedPlace &From) { return From.Base == Base; });
}

bool Checkpoints::hasLoadIn(const PointsTo &T, const Value *ExceptAt) const {
  return any_of(Pending.Loaded, [&](const LoadedPlace &From) {
    return From.Pointer != ExceptAt && From.In.mayOverlap(T);
  });
}

bool Checkpoints::mayOverwriteFlagged(const Access &A,
                                      const PointsTo &T) const {
  const AddressFamily Own =
      AddressFamily::of(Address::of(A.Pointer, F.getDataLayout()));
  return any_of(Pending.Events, [&](const Event &E) {
    if (!E.RestoresPoison || !E.To.mayOverlap(T))
      return false;
    const ValueSite &Site = E.Sites.front();
    const auto Distance =
        int64_t(uint64_t(E.Family.Constant) + Site.Offset - Own.Constant);
    return E.Family.Variable != Own.Variable ||
           (-Site.Size < Distance &&
            Distance < int64_t(A.constantSize().value_or(INT64_MAX)));
  });
}

Taint Checkpoints::simplify(const Taint &T) const {
  return T.map([this](Term &Each) {
    if (const auto Found = Cleared.find(Each.Source); Found != Cleared.end())
      for (const auto &[Block, Mask] : Found->second)
        if (DT.dominates(Block, Current))
          Each.Mask &= ~Mask;
  });
}

Value *Checkpoints::call(IRBuilderBase &B, StringRef Name,
                         ArrayRef<Value *> Arguments, Context Needs) {
  SmallVector<Value *> All(Arguments);
  if (Needs != Context::None)
    All.push_back(B.getInt64(0));
  const bool ReturnsFlags =
      is_contained<StringRef>({abi::MayBeUnwrittenName, abi::MayNeedMarkName,
                               abi::FollowLoadsName, abi::FollowRangeName},
                              Name);
  Type *Result = ReturnsFlags ? B.getInt32Ty() : B.getVoidTy();
  const auto Types = map_to_vector(All, [](Value *V) { return V->getType(); });
  CallInst *Call =
      B.CreateCall(F.getParent()->getOrInsertFunction(
                       Name, FunctionType::get(Result, Types, false)),
                   All);
  if (Needs != Context::None)
    Awaited.push_back({Call, Needs == Context::ForSearch});
  return Call;
}

void Checkpoints::callUse(IRBuilderBase &B, Value *Word, Constant *Site) {
  call(B, Cfg.RecoversUninit ? abi::UseAndRecoverName : abi::UseName,
       {Word, Site}, Context::ForReport);
}

Value *uninit::emitVariableStart(IRBuilderBase &B, Value *Pointer) {
  Value *Base = Address::of(Pointer, B.GetInsertBlock()->getDataLayout()).Base;
  return StaticObject::of(Base) ? emitAddress(B, Base) : B.getInt64(0);
}

void Checkpoints::emitEvent(IRBuilderBase &B, FlagEmitter &Cold,
                            const Event &E) {
  const auto Sites = [&] { return Descriptors.valueSites(E.Sites, F); };
  if (E.Does == Event::Use) {
    const Taint Used = simplify(E.Taints.front());
    if (!Used.empty())
      callUse(B, Cold.emit(Used), Sites());
    for (const Term &T : Used)
      Cleared[T.Source].emplace_back(Current, T.Mask);
    return;
  }
  // A register has no address, so any will do that the runtime does not ignore.
  Value *At =
      E.Pointer ? emitAddress(B, E.Pointer) : B.getInt64(abi::NullPageSize);
  if (E.IsActive)
    At = B.CreateSelect(B.CreateFreeze(E.IsActive), At, B.getInt64(0));
  if (E.Does == Event::Stores) {
    call(B, abi::FollowStoresName, {At, Sites()});
  } else if (E.Does == Event::Loads) {
    Value *Start = E.Pointer ? emitVariableStart(B, E.Pointer) : B.getInt64(0);
    Value *Found =
        call(B, abi::FollowLoadsName, {At, Sites(), Start}, Context::ForSearch);
    if (E.Result)
      Cold.addFlags(*E.Result, Found);
  } else {
    Value *Units = B.getInt32(E.RestoresPoison ? abi::RestoresPoison : 0);
    Value *All = B.getInt32(0);
    for (const auto &[Index, T] : enumerate(E.Taints)) {
      Value *Own = Cold.emit(T, /*NotesComputation=*/true);
      All = B.CreateOr(Own, All);
      Units = B.CreateOr(B.CreateSelect(B.CreateIsNotNull(Own),
                                        B.getInt32(1U << Index), B.getInt32(0)),
                         Units);
    }
    const StringRef Name = Cfg.RecoversUninit
                               ? abi::FollowFlaggedStoreAndRecoverName
                               : abi::FollowFlaggedStoreName;
    // A library's store is never a use, so it needs no frame to report from.
    if (E.Sites.front().Kind == abi::ValueKind::Copy)
      call(B, Name, {At, Sites(), Units, All, B.getInt64(0)});
    else
      call(B, Name, {At, Sites(), Units, All}, Context::ForReport);
  }
}

Value *Checkpoints::emitByteTest(IRBuilderBase &B, const Probe &P,
                                 bool IsStore) {
  SmallVector<Value *, 3> Arguments = {
      B.CreateAdd(emitAddress(B, P.Pointer), B.getInt64(P.Site.Offset)),
      B.getInt32(P.Site.Size)};
  if (!IsStore)
    Arguments.push_back(B.getInt32(uint32_t(P.Site.OnChipStoreWidth)));
  return B.CreateIsNotNull(call(
      B, IsStore ? abi::MayNeedMarkName : abi::MayBeUnwrittenName, Arguments));
}

// One byte in 256 matches the poison, too often for the cold block. So each
// access that has a match makes a quicker call first.
Value *Checkpoints::emitByteTests(IRBuilderBase &B, const Batch &Done) {
  SmallVector<Value *> Matches;
  for (const Probe &P : make_first_range(Done.Bytes))
    Matches.push_back(P.Matches);
  ++NumByteTests;
  B.SetCurrentDebugLocation(bestLocation(*Done.Before));
  return emitInTwoSteps(B, B.CreateOr(Matches), threshold::ByteMatchOdds, [&] {
    Value *Doubts = B.getFalse();
    for (const std::pair<Probe, bool> &Each : Done.Bytes) {
      Value *Doubt = emitInTwoSteps(
          B, Matches.size() > 1 ? Each.first.Matches : B.getTrue(),
          Matches.size(),
          [&] { return emitByteTest(B, Each.first, Each.second); });
      Doubts = B.CreateOr(Doubt, Doubts);
    }
    return Doubts;
  });
}

Value *Checkpoints::emitIsSuspect(IRBuilderBase &B, const Batch &Done) {
  SmallVector<Value *> Tests = Done.Matches;
  // The fast path tests the flags behind each gate, and leaves the gate's
  // condition to the cold block.
  Taint Roots;
  simplify(Done.Triggers).forEachSource([&](Flags &Source, uint32_t Mask) {
    if (Source.Known && !Source.Register)
      Roots.add({&Source, Mask, APInt(1, 1)});
  });
  Tests.push_back(B.CreateIsNotNull(FlagEmitter(B).emit(simplify(Roots))));
  Value *IsSuspect = emitEarlyOr(B, Tests);
  if (!Done.Bytes.empty())
    IsSuspect = B.CreateOr(emitByteTests(B, Done), IsSuspect);
  return IsSuspect;
}

void Checkpoints::emitPlaced(ArrayRef<Wanted> Results,
                             MutableArrayRef<Value *> Words) {
  if (!Placed.Before)
    return;
  const Batch Done = std::exchange(Placed, {});
  IRBuilder<> B(Done.Before);
  Value *IsSuspect = emitIsSuspect(B, Done);
  if (IsSuspect == B.getFalse() && Done.Results.empty())
    return;

  ++NumCheckpoints;
  CUDASAN_DEBUG(Cfg, "uninit", "checkpoint before:" << *Done.Before);
  BasicBlock *Hot = Done.Before->getParent();
  Instruction *End = SplitBlockAndInsertIfThen(
      B.CreateFreeze(IsSuspect), Done.Before, false,
      MDBuilder(F.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(End);
  B.SetCurrentDebugLocation(bestLocation(*Done.Before));
  FlagEmitter Cold(B);
  for (const Event &E : Done.Events)
    emitEvent(B, Cold, E);
  const auto Merge = [&](Value *IfHot, Value *IfCold) {
    PHINode *Merged = PHINode::Create(B.getInt32Ty(), 2, "",
                                      Done.Before->getParent()->begin());
    Merged->addIncoming(IfHot, Hot);
    Merged->addIncoming(IfCold, End->getParent());
    return Merged;
  };
  // The new flags are all clear on the fast path, so little of a formula is
  // left there.
  IRBuilder<> AtBranch(Hot->getTerminator());
  FlagEmitter Fast(AtBranch);
  for (const auto &[W, Word] : zip(Results, Words))
    if (readsAnyOf(simplify(W.Formula), Done.Results))
      Word = Merge(emitWanted(Fast, W), emitWanted(Cold, W));
  for (Flags *Result : Done.Results)
    Result->Known = Merge(B.getInt32(0), Cold.valueOf(*Result));
}
