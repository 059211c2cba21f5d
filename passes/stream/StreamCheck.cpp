#include "passes/stream/StreamCheck.h"

#include "passes/calls/KernelClone.h"
#include "passes/ptx/SyncEffects.h"
#include "passes/stream/KernelTraits.h"
#include "passes/support/Annotations.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Debug.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "runtime/abi/Streams.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumTracedCopies, "stream", "Kernels that got a traced copy");

// The accesses of I that are certain to touch all of their bytes, and that
// could race with other work.
static SmallVector<Access, 2> tracedAccessesOf(Instruction &I) {
  const ptx::SyncEffects Op = ptx::syncEffectsOf(I);
  // LICM loads a variable before a loop that may never touch it.
  const bool IsSpeculated = I.getName().contains(".promoted");
  if (Op.IsVolatile || Op.HidesAccesses || IsSpeculated || rangeRequestOf(I))
    return {};
  SmallVector<Access, 2> Accesses = accessesOf(I);
  erase_if(Accesses, [](const Access &A) {
    return !isCheckable(A) || !stream::isVisibleOutside(A);
  });
  return Accesses;
}

static bool isTraced(const Instruction &I) {
  return I.hasMetadata(tag::Traced);
}

// Returns whether the kernel has anything to trace.
static bool tagTracedInstructions(Function &Kernel) {
  bool HasAccess = false;
  for (Function *F : reachedFrom(Kernel))
    for (Instruction &I : instructions(*F)) {
      const bool Accesses = !tracedAccessesOf(I).empty();
      if (Accesses || ptx::syncEffectsOf(I).AwaitsPrecedingKernel)
        I.setMetadata(tag::Traced, MDNode::get(I.getContext(), {}));
      HasAccess |= Accesses;
    }
  return HasAccess;
}

static void callRuntime(IRBuilderBase &B, StringRef Name,
                        ArrayRef<Value *> Arguments) {
  const auto Types =
      map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                   Name, FunctionType::get(B.getVoidTy(), Types, false)),
               Arguments);
}

static void continueIf(IRBuilderBase &B, Value *Condition) {
  const DebugLoc Line = B.getCurrentDebugLocation();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, B.GetInsertPoint(), /*Unreachable=*/false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(Line);
}

namespace {
// Calls the runtime before the traced instructions of one function.
struct TraceHooks {
  DescriptorTable &Descriptors;
  // The thread's abi::TraceRequest. It is null in a launch that is not traced.
  Value *Request;
  // The caller's frame, or zero in a kernel.
  Value *Context;

  void emitIn(Function &F) const;
  void emitBefore(Instruction &I, const Access &A) const;
  void skipUntracedLaunch(IRBuilderBase &B) const {
    if (!isa<AllocaInst>(Request))
      continueIf(B, B.CreateIsNotNull(Request));
  }
};
} // namespace

void TraceHooks::emitBefore(Instruction &I, const Access &A) const {
  IRBuilder<> B(&I);
  skipUntracedLaunch(B);
  Value *IsWanted = B.CreateIsNotNull(B.CreateLoad(
      B.getInt32Ty(),
      B.CreatePtrAdd(Request, B.getInt64(offsetof(abi::TraceRequest, Steps)))));
  continueIf(B, A.IsActive ? B.CreateAnd(IsWanted, A.IsActive) : IsWanted);
  Site Described = {bestLocation(I), 0, uint32_t(A.constantSize().value_or(0)),
                    A.Alignment, A.Type};
  Described.IsAtomic = ptx::syncEffectsOf(I).IsAtomic;
  callRuntime(B, abi::TraceName,
              {Request, emitAddress(B, A.Pointer),
               B.CreateZExtOrTrunc(A.Size, B.getInt64Ty()),
               Descriptors.sites(Described, *I.getFunction()), Context});
}

void TraceHooks::emitIn(Function &F) const {
  for (Instruction &I :
       map_to_vector(make_filter_range(instructions(F), isTraced),
                     [](Instruction &I) { return std::ref(I); })) {
    for (const Access &A : tracedAccessesOf(I))
      emitBefore(I, A);
    if (ptx::syncEffectsOf(I).AwaitsPrecedingKernel) {
      IRBuilder<> B(&I);
      skipUntracedLaunch(B);
      callRuntime(B, abi::TraceWaitName, Request);
    }
  }
}

// Returns the thread's own copy of the last parameter.
static AllocaInst *emitRequest(Function &Copy) {
  constexpr size_t Words = sizeof(abi::TraceRequest) / sizeof(uint64_t);
  IRBuilder<> B(&*Copy.getEntryBlock().begin());
  AllocaInst *Request = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), Words),
                                       nullptr, "cudasan.trace");
  B.SetInsertPoint(afterAllocas(Copy));
  for (size_t Offset = 0; Offset < sizeof(abi::TraceRequest);
       Offset += sizeof(uint64_t))
    B.CreateStore(emitGivenWord(B, Offset),
                  B.CreatePtrAdd(Request, B.getInt64(Offset)));
  callRuntime(B, abi::BeginTraceName, Request);
  return Request;
}

namespace {
class StreamInstrumenter final : public Instrumenter {
public:
  explicit StreamInstrumenter(const Config &Cfg) : Cfg(Cfg) {}

  void analyze(Module &M, const CallBoundaries &Boundaries) override;
  void duplicate(FunctionContext &Context) override;
  void finish(Module &M, ModuleContext &Context) override;

private:
  const Config &Cfg;
  // The kernels to copy, each with the store, if it has one, that tells its
  // callees that nothing is traced.
  MapVector<Function *, StoreInst *> Kernels;
};
} // namespace

void StreamInstrumenter::analyze(Module &M, const CallBoundaries &Boundaries) {
  // No host pass has seen the program that launches a lifted kernel.
  const uint32_t OfModule =
      (Cfg.RecoversStreams ? abi::RecoversFromStreamRaces : 0) |
      (isLifted(M) ? abi::MayOverlapWork : 0) |
      (hasManagedVariable(M) ? abi::MayUseManagedVariables : 0);
  for (Function &F : M) {
    if (!isKernel(F) || F.isDeclaration() || isDirectCopy(F))
      continue;
    uint32_t Traits = OfModule | stream::flagTraitsOf(F, Boundaries);
    constexpr unsigned FirstWithDependentLaunches = 90;
    // A block of a cluster may learn from another that the wait is over.
    if (architectureOf(F) >= FirstWithDependentLaunches &&
        !F.hasFnAttribute("nvvm.cluster_dim"))
      Traits |= abi::CanStartEarly;
    if (!(Traits & abi::MayAcquire) &&
        canCloneKernel(F, sizeof(abi::TraceRequest), Cfg) &&
        tagTracedInstructions(F)) {
      Traits |= abi::HasTracedCopy;
      Kernels[&F] = nullptr;
    }
    defineForHost(M, abi::StreamTraitsPrefix + F.getName(),
                  ConstantInt::get(Type::getInt32Ty(M.getContext()), Traits));
  }
}

// Both kinds of launch share the callees, which find the request in their
// caller's frame.
void StreamInstrumenter::duplicate(FunctionContext &Context) {
  Function &F = Context.F;
  Value *Caller = Context.Boundary.Context;
  gatherAllocas(F);
  IRBuilder<> B(&F.getEntryBlock(), afterAllocas(F));
  Value *Request = Constant::getNullValue(B.getPtrTy());
  if (Caller)
    Request = B.CreateLoad(
        B.getPtrTy(),
        B.CreatePtrAdd(B.CreateIntToPtr(Caller, B.getPtrTy()),
                       B.getInt64(offsetof(abi::Frame, TraceRequest))));
  StoreInst *PassedOn = Context.Frame.setTraceRequest(B, Request);
  if (Kernels.contains(&F))
    Kernels[&F] = PassedOn;
  else if (Caller)
    TraceHooks{Context.Descriptors, Request, Caller}.emitIn(F);
}

void StreamInstrumenter::finish(Module &M, ModuleContext &Context) {
  for (const auto &[Kernel, PassedOn] : Kernels) {
    ValueToValueMapTy Copies;
    Function &Copy = cloneKernel(*Kernel, KernelCopyKind::Traced,
                                 sizeof(abi::TraceRequest), Cfg, Copies);
    ++NumTracedCopies;
    AllocaInst *Request = emitRequest(Copy);
    if (PassedOn)
      cast<StoreInst>(Copies[PassedOn])->setOperand(0, Request);
    TraceHooks{Context.Descriptors, Request,
               ConstantInt::get(Type::getInt64Ty(M.getContext()), 0)}
        .emitIn(Copy);
  }
}

std::unique_ptr<Instrumenter> stream::instrument(const Config &Cfg) {
  return std::make_unique<StreamInstrumenter>(Cfg);
}
