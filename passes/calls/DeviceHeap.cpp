#include "passes/calls/DeviceHeap.h"

#include "passes/support/Config.h"
#include "passes/support/HostSymbols.h"
#include "passes/support/SourceLines.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

namespace {
struct HeapFunction {
  StringRef Name;
  unsigned ParameterCount;
  // Empty for free, whose replacement depends on recovery.
  StringRef Replacement;

  bool allocates() const { return !Replacement.empty(); }
};
} // namespace

constexpr HeapFunction Free = {"free", 1, ""};
constexpr HeapFunction HeapFunctions[] = {
    {"malloc", 1, abi::MallocName},
    {"__nv_aligned_device_malloc", 2, abi::AlignedMallocName},
    {"__nv_aligned_device_malloc_impl", 2, abi::AlignedMallocName},
    Free};

static bool definesOwnHeap(const Module &M) {
  return any_of(ArrayRef<StringRef>{"malloc", "free"}, [&M](StringRef Name) {
    const Function *F = M.getFunction(Name);
    return F && !F->isDeclaration();
  });
}

static Function *findUsed(const Module &M, const HeapFunction &Row) {
  Function *F = M.getFunction(Row.Name);
  return F && F->isDeclaration() && !F->use_empty() &&
                 F->arg_size() == Row.ParameterCount && !definesOwnHeap(M)
             ? F
             : nullptr;
}

static bool isCall(const Use &U) {
  const auto *Call = dyn_cast<CallInst>(U.getUser());
  return Call && Call->isCallee(&U) && Call->getCalledFunction();
}

template <class FunctionOrCall> static void dropPromises(FunctionOrCall &F) {
  F.removeFnAttr(Attribute::Builtin);
  F.removeFnAttr(Attribute::AllocSize);
  F.removeRetAttr(Attribute::NoAlias);
  F.removeRetAttr(Attribute::Dereferenceable);
  F.removeRetAttr(Attribute::DereferenceableOrNull);
  F.addFnAttr(Attribute::NoBuiltin);
}

static void makeOpaque(Function &F) {
  dropPromises(F);
  for (Use &U : F.uses())
    if (isCall(U)) {
      auto *Call = cast<CallInst>(U.getUser());
      dropPromises(*Call);
      // Two calls that were merged would lose their lines.
      Call->setCannotMerge();
    }
}

// Only direct calls are redirected, so a function pointer gets a wrapper that
// makes a direct call.
static void wrapAddress(Function &F) {
  if (all_of(F.uses(), isCall))
    return;
  Function *Wrapper =
      Function::Create(F.getFunctionType(), GlobalValue::InternalLinkage,
                       F.getName() + "_by_address", F.getParent());
  F.replaceUsesWithIf(Wrapper, [](Use &U) { return !isCall(U); });
  emitForwardingBody(*Wrapper, F);
}

// The global operators new and delete, by their mangled names.
static bool isOperator(const Function &F) {
  return is_contained({"_Znw", "_Zna", "_Zdl", "_Zda"},
                      F.getName().take_front(4));
}

// A heap block records one location with its inlined frames. Inlining the
// toolkit's operator lets those frames reach the user's code.
static void inlineIfToolkits(Function &F, const Config &Cfg) {
  if (!F.getSubprogram() || isUserCode(*F.getSubprogram()->getFile(), Cfg))
    return;
  F.removeFnAttr(Attribute::OptimizeNone);
  F.removeFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::AlwaysInline);
}

void cudasan::protectHeapCalls(Module &M, const Config &Cfg) {
  if (definesOwnHeap(M))
    return;
  for (const HeapFunction &Row : HeapFunctions)
    if (Function *F = findUsed(M, Row)) {
      wrapAddress(*F);
      makeOpaque(*F);
    }
  for (Function &F : M)
    if (isOperator(F) || F.getName() == "__nv_aligned_device_malloc") {
      makeOpaque(F);
      inlineIfToolkits(F, Cfg);
    }
}

void cudasan::markHeapUse(Module &M) {
  if (any_of(HeapFunctions, [&M](const HeapFunction &Row) {
        return Row.allocates() && findUsed(M, Row);
      }))
    defineModuleMark(M, abi::UsesHeapName);
}

Function *cudasan::heapFree(Module &M) { return findUsed(M, Free); }

bool cudasan::allocatesFromHeap(const CallInst &Call) {
  return any_of(HeapFunctions, [&Call](const HeapFunction &Row) {
    return Row.allocates() &&
           findUsed(*Call.getModule(), Row) == Call.getCalledOperand();
  });
}

static void redirect(CallInst &Call, const HeapFunction &Row,
                     const FunctionFrame &Frame, DescriptorTable &Descriptors,
                     const Config &Cfg) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(
      Descriptors.location(bestLocation(Call), *Call.getFunction()));
  StringRef Name = Row.Replacement;
  if (!Row.allocates()) {
    Name = Cfg.RecoversBounds ? abi::FreeAndRecoverName : abi::FreeName;
    Arguments.push_back(Frame.emitContext(B));
  }
  const auto Types =
      map_to_vector(Arguments, [](const Value *V) { return V->getType(); });
  const FunctionCallee Replacement = Call.getModule()->getOrInsertFunction(
      Name, FunctionType::get(Call.getType(), Types, false));
  Call.replaceAllUsesWith(B.CreateCall(Replacement, Arguments));
  Call.eraseFromParent();
}

void cudasan::redirectHeapCalls(Function &F, const FunctionFrame &Frame,
                                DescriptorTable &Descriptors,
                                const Config &Cfg) {
  SmallDenseMap<const Function *, const HeapFunction *> Rows;
  for (const HeapFunction &Row : HeapFunctions)
    if (const Function *Callee = findUsed(*F.getParent(), Row))
      Rows[Callee] = &Row;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (const HeapFunction *Row = Rows.lookup(Call->getCalledFunction()))
        redirect(*Call, *Row, Frame, Descriptors, Cfg);
}
