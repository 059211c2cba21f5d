// Makes device code's debug information work in a host debugger.
//
// Shared variables and threadIdx lie in memory of libcudasan_cpu.so, which this
// object's DWARF cannot name. So the code keeps their addresses in thread-local
// pointers of its own, and the DWARF goes through those.

#include "passes/cpu/Retarget.h"
#include "runtime/abi/Cpu.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace cudasan;

static GlobalVariable *createThreadLocalPointer(Module &M, StringRef Name) {
  auto *Ty = PointerType::getUnqual(M.getContext());
  auto *Pointer = new GlobalVariable(
      M, Ty, false, GlobalValue::InternalLinkage, ConstantPointerNull::get(Ty),
      Name, nullptr, GlobalValue::GeneralDynamicTLSModel);
  appendToCompilerUsed(M, Pointer);
  return Pointer;
}

static DIExpression *behindPointer(LLVMContext &Context, uint64_t Offset) {
  return DIExpression::get(
      Context, {dwarf::DW_OP_deref, dwarf::DW_OP_plus_uconst, Offset});
}

GlobalVariable *cudasan::createDebugPointer(GlobalVariable &Variable) {
  SmallVector<DIGlobalVariableExpression *> Descriptions;
  Variable.getDebugInfo(Descriptions);
  if (Descriptions.size() != 1 ||
      Descriptions.front()->getExpression()->isFragment())
    return nullptr;
  LLVMContext &Context = Variable.getContext();
  GlobalVariable *Pointer =
      createThreadLocalPointer(*Variable.getParent(), "cudasan.shared");
  Pointer->addDebugInfo(DIGlobalVariableExpression::get(
      Context, Descriptions.front()->getVariable(), behindPointer(Context, 0)));
  return Pointer;
}

static void removeAddressClasses(GlobalVariable &GV) {
  SmallVector<DIGlobalVariableExpression *> Descriptions;
  GV.getDebugInfo(Descriptions);
  GV.eraseMetadata(LLVMContext::MD_dbg);
  for (const DIGlobalVariableExpression *Old : Descriptions) {
    unsigned Class = 0;
    const DIExpression *Rest =
        DIExpression::extractAddressClass(Old->getExpression(), Class);
    GV.addDebugInfo(DIGlobalVariableExpression::get(
        GV.getContext(), Old->getVariable(),
        DIExpression::get(GV.getContext(),
                          Rest ? Rest->getElements() : ArrayRef<uint64_t>())));
  }
}

// Reading threadIdx.x is a call in Clang's headers, but nothing to step into.
static void hideBuiltinGetters(Module &M) {
  for (Instruction *I : collect<Instruction>(M))
    if (const DILocation *Where = I->getDebugLoc();
        Where && Where->getInlinedAt() &&
        Where->getScope()->getSubprogram()->getName().starts_with(
            "__fetch_builtin_"))
      I->setDebugLoc(Where->getInlinedAt());
}

static DIType *describeIndex(DIBuilder &DI, DICompileUnit &Unit) {
  constexpr unsigned Bits = 32;
  DIType *Unsigned =
      DI.createBasicType("unsigned int", Bits, dwarf::DW_ATE_unsigned);
  DICompositeType *Index =
      DI.createStructType(&Unit, "__cudasan_index", nullptr, 0, 3 * Bits, 0,
                          DINode::FlagZero, nullptr, DINodeArray());
  SmallVector<Metadata *> Members;
  for (const StringRef Name : {"x", "y", "z"})
    Members.push_back(DI.createMemberType(Index, Name, nullptr, 0, Bits, 0,
                                          Members.size() * Bits,
                                          DINode::FlagZero, Unsigned));
  DI.replaceArrays(Index, DI.getOrCreateArray(Members));
  return Index;
}

static void describeBuiltinVariables(Module &M, DICompileUnit &Unit,
                                     ArrayRef<Function *> Entries) {
  constexpr std::pair<StringRef, size_t> Builtins[] = {
      {"threadIdx", offsetof(abi::CpuThread, Thread)},
      {"blockIdx", offsetof(abi::CpuThread, Block)},
      {"blockDim", offsetof(abi::CpuThread, BlockSize)},
      {"gridDim", offsetof(abi::CpuThread, GridSize)}};
  GlobalVariable *Thread = createThreadLocalPointer(M, "cudasan.thread");
  // Under -fgpu-rdc, another object's kernel may be the one that sets the
  // pointer.
  Thread->setLinkage(GlobalValue::WeakAnyLinkage);
  for (Function *Entry : Entries) {
    IRBuilder<> B(&Entry->getEntryBlock().front());
    B.CreateStore(emitThreadAddress(B), B.CreateThreadLocalAddress(Thread));
  }

  DIBuilder DI(M, /*AllowUnresolved=*/true, &Unit);
  DIType *Index = describeIndex(DI, Unit);
  for (const auto &[Name, Offset] : Builtins)
    Thread->addDebugInfo(DI.createGlobalVariableExpression(
        &Unit, Name, "", Unit.getFile(), 0, Index, /*IsLocalToUnit=*/true,
        /*isDefined=*/true, behindPointer(M.getContext(), Offset)));
  DI.finalize();
}

void cudasan::adaptDebugInfo(Module &M, ArrayRef<Function *> Entries) {
  for (GlobalVariable &GV : M.globals())
    removeAddressClasses(GV);
  hideBuiltinGetters(M);
  for (DICompileUnit *Unit : M.debug_compile_units())
    if (Unit->getEmissionKind() == DICompileUnit::FullDebug)
      return describeBuiltinVariables(M, *Unit, Entries);
}
