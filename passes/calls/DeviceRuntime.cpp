#include "passes/calls/DeviceRuntime.h"

#include "passes/calls/DebuggerTraps.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/EmbeddedBitcode.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "runtime/abi/Device.h"

#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

static FunctionCallee declareLookUp(Module &M, StringRef Name,
                                    ArrayRef<Type *> Parameters) {
  Type *Pair = FixedVectorType::get(Type::getInt64Ty(M.getContext()), 2);
  FunctionCallee Callee =
      M.getOrInsertFunction(Name, FunctionType::get(Pair, Parameters, false));
  auto *F = cast<Function>(Callee.getCallee());
  F->setOnlyReadsMemory();
  F->setWillReturn();
  F->setDoesNotThrow();
  return Callee;
}

RuntimeCalls::RuntimeCalls(Module &M) {
  IRBuilder<> B(M.getContext());
  Type *Word = B.getInt64Ty();
  FindBounds = declareLookUp(M, abi::FindBoundsName, {Word});
  RefineBounds = declareLookUp(
      M, abi::RefineBoundsName,
      {Word, FindBounds.getFunctionType()->getReturnType(), Word});
  Check = M.getOrInsertFunction(abi::CheckName, B.getVoidTy(), Word, Word,
                                B.getPtrTy(), Word, Word, Word, Word);
}

FunctionCallee RuntimeCalls::checkAndRecover(Module &M) const {
  FunctionCallee Fatal = Check;
  return M.getOrInsertFunction(
      abi::CheckAndRecoverName,
      FunctionType::get(Type::getInt32Ty(M.getContext()),
                        Fatal.getFunctionType()->params(), false));
}

static bool isUserVariable(const GlobalVariable &GV) {
  return !GV.isDeclaration() && !GV.hasPrivateLinkage() &&
         !GV.getName().starts_with("llvm.") &&
         GV.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED;
}

void cudasan::listVariables(Module &M, DescriptorTable &Descriptors,
                            const Config &Cfg) {
  IRBuilder<> B(M.getContext());
  auto *RowType = StructType::get(B.getPtrTy(), B.getPtrTy(), B.getPtrTy());
  SmallVector<Constant *> Rows;
  for (GlobalVariable &GV : M.globals()) {
    const std::optional<StaticObject> Object = StaticObject::of(&GV);
    if (!Object || !isUserVariable(GV) ||
        (GV.hasLocalLinkage() && !addressEscapes(GV) && !Cfg.ChecksRaces &&
         !Cfg.ChecksStreams))
      continue;
    Constant *Begin = ConstantExpr::getPointerCast(&GV, B.getPtrTy());
    Constant *Size = cast<Constant>(Object->emitSize(B));
    Rows.push_back(ConstantStruct::get(
        RowType, Begin, cast<Constant>(B.CreatePtrAdd(Begin, Size)),
        Descriptors.object(*Object, true)));
  }
  const auto Define = [&M](StringRef Name, Constant *Value) {
    M.insertGlobalVariable(new GlobalVariable(
        Value->getType(), true, GlobalValue::ExternalLinkage, Value, Name));
  };
  Define(abi::VariableCountName, B.getInt64(Rows.size()));
  // PTX has no empty arrays.
  if (Rows.empty())
    Rows.push_back(Constant::getNullValue(RowType));
  Define(abi::VariablesName,
         ConstantArray::get(ArrayType::get(RowType, Rows.size()), Rows));
}

static bool hasConstantBankRoom(const Module &M) {
  // The margin allows for the padding between variables.
  constexpr uint64_t UsableBytes = uint64_t(63) * 1024;
  uint64_t Used = 0;
  for (const GlobalVariable &GV : M.globals())
    if (GV.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST &&
        GV.getValueType()->isSized())
      Used += M.getDataLayout().getTypeAllocSize(GV.getValueType());
  return Used <= UsableBytes;
}

// The runtime declares its state in generic memory. Constant memory is free to
// read, but a program that fills the constant bank must still build.
static void placeModuleState(Module &M) {
  GlobalVariable *Generic = M.getNamedGlobal(abi::ModuleStateName);
  auto *State = new GlobalVariable(
      M, Generic->getValueType(), false, GlobalValue::WeakODRLinkage,
      Generic->getInitializer(), "", nullptr, GlobalValue::NotThreadLocal,
      hasConstantBankRoom(M) ? NVPTXAS::ADDRESS_SPACE_CONST
                             : NVPTXAS::ADDRESS_SPACE_GLOBAL,
      /*isExternallyInitialized=*/true);
  State->setAlignment(Generic->getAlign());
  State->takeName(Generic);
  Generic->replaceAllUsesWith(
      ConstantExpr::getAddrSpaceCast(State, Generic->getType()));
  Generic->eraseFromParent();
  appendToCompilerUsed(M, State);
}

static void inlineCallsTo(Function *F) {
  for (User *Call : make_early_inc_range(F->users())) {
    InlineFunctionInfo Info;
    InlineFunction(*cast<CallBase>(Call), Info);
  }
}

void cudasan::linkDeviceRuntime(Module &M, const Config &Cfg) {
  CUDASAN_ASSERT(
      M.getNamedGlobal(abi::VariablesName),
      "the runtime is linked into a module that is not instrumented");
  addDebuggerTraps(M, Cfg);
  StringSet<> Private = linkBitcode(M, deviceRuntimeBitcode());
  if (Cfg.checksThreads())
    Private.insert_range(linkBitcode(M, threadRuntimeBitcode()).keys());
  tellRuntimeWhoTraps(M, Cfg);
  Private.insert(abi::VariablesName);
  Private.insert(abi::VariableCountName);
  Private.erase(abi::ModuleStateName);
  for (GlobalObject &Object : M.global_objects())
    if (Private.contains(Object.getName())) {
      Object.setLinkage(GlobalValue::InternalLinkage);
      Object.setComdat(nullptr);
      if (auto *F = dyn_cast<Function>(&Object))
        F->addFnAttr(tag::Runtime);
    }
  placeModuleState(M);
  inlineCallsTo(M.getFunction(abi::FindBoundsName));
  inlineCallsTo(M.getFunction(abi::RefineBoundsName));
  for (const char *Name : {abi::EnterRecursionName, abi::CheckTensorName,
                           abi::MayBeDeadTextureName, abi::IsSampledName,
                           abi::RecordsIterationName, abi::ReachBarrierName,
                           abi::LeaveBarrierName})
    if (Function *FastPath = M.getFunction(Name))
      inlineCallsTo(FastPath);
}

void cudasan::exportBusyEntries(Module &M) {
  // A program may still link modules with the driver, and each has its own.
  const std::string Id = getUniqueModuleId(&M);
  if (Id.empty())
    return;
  for (Function &F : M)
    if (F.hasFnAttribute(tag::Runtime) &&
        F.hasNUsesOrMore(threshold::MinCallsToExport)) {
      F.setName(F.getName() + "_" + StringRef(Id).ltrim('.'));
      F.setLinkage(GlobalValue::ExternalLinkage);
    }
}
