// Lowers what nvcc builds into device code and Clang does not.

#include "passes/dialect/Dialect.h"
#include "passes/dialect/Managed.h"
#include "passes/support/Annotations.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace cudasan;

namespace {
struct IndexVariable {
  StringRef Name;
  std::array<Intrinsic::ID, 3> Registers;
};
} // namespace

#define CUDASAN_XYZ(Name)                                                      \
  {Intrinsic::nvvm_read_ptx_sreg_##Name##_x,                                   \
   Intrinsic::nvvm_read_ptx_sreg_##Name##_y,                                   \
   Intrinsic::nvvm_read_ptx_sreg_##Name##_z}
constexpr IndexVariable IndexVariables[] = {{"threadIdx", CUDASAN_XYZ(tid)},
                                            {"blockIdx", CUDASAN_XYZ(ctaid)},
                                            {"blockDim", CUDASAN_XYZ(ntid)},
                                            {"gridDim", CUDASAN_XYZ(nctaid)}};
#undef CUDASAN_XYZ

static Value *copyIndexToStack(Function &F, const IndexVariable &Index) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Type *Ty = ArrayType::get(B.getInt32Ty(), Index.Registers.size());
  Value *Copy = B.CreateAlloca(Ty, nullptr, Index.Name);
  B.SetInsertPoint(afterAllocas(F));
  for (const auto [I, Register] : enumerate(Index.Registers))
    B.CreateStore(B.CreateIntrinsic(Register, {}),
                  B.CreateConstInBoundsGEP2_32(Ty, Copy, 0, I));
  return Copy;
}

static bool isReturned(const Value &Pointer) {
  return any_of(Pointer.users(), [](const User *U) {
    return isa<ReturnInst>(U) || (isa<GetElementPtrInst>(U) && isReturned(*U));
  });
}

// Replaces the loads of single fields, which are nearly all of the uses.
static void readIndexRegisters(Value &Pointer, const IndexVariable &Index,
                               const DataLayout &DL) {
  for (User *U : make_early_inc_range(Pointer.users())) {
    if (isa<ConstantExpr>(U))
      readIndexRegisters(*U, Index, DL);
    auto *Load = dyn_cast<LoadInst>(U);
    if (!Load || !Load->getType()->isIntegerTy(32))
      continue;
    int64_t Offset = 0;
    GetPointerBaseWithConstantOffset(&Pointer, Offset, DL);
    const uint64_t Field = Offset / sizeof(uint32_t);
    if (Field >= Index.Registers.size())
      continue;
    IRBuilder<> B(Load);
    Load->replaceAllUsesWith(B.CreateIntrinsic(Index.Registers[Field], {}));
    Load->eraseFromParent();
  }
}

static void lowerIndexVariable(Module &M, const IndexVariable &Index) {
  GlobalVariable *GV = M.getNamedGlobal(Index.Name);
  if (!GV || !GV->isDeclaration())
    return;
  readIndexRegisters(*GV, Index, M.getDataLayout());
  GV->removeDeadConstantUsers();
  convertUsersOfConstantsToInstructions(GV);

  DenseMap<Function *, Value *> Copies;
  for (User *U : make_early_inc_range(GV->users()))
    if (auto *Cast = dyn_cast<AddrSpaceCastInst>(U)) {
      Value *&Copy = Copies[Cast->getFunction()];
      if (!Copy)
        Copy = copyIndexToStack(*Cast->getFunction(), Index);
      Cast->replaceAllUsesWith(Copy);
      Cast->eraseFromParent();
    }
  if (!GV->use_empty() ||
      any_of(Copies, [](const auto &Each) { return isReturned(*Each.second); }))
    M.getContext().emitError("cudasan: the address of " + Index.Name +
                             " outlives the function that takes it");
  else
    GV->eraseFromParent();
}

// Virtual tables name these two functions, and no device library defines them.
static void defineVirtualTraps(Module &M) {
  for (const StringRef Name : {"__cxa_pure_virtual", "__cxa_deleted_virtual"})
    if (Function *F = M.getFunction(Name); F && F->isDeclaration()) {
      F->setLinkage(GlobalValue::InternalLinkage);
      IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
      B.CreateIntrinsic(Intrinsic::trap, {});
      B.CreateUnreachable();
    }
}

// An annotation whose text starts with "nvvm." names an attribute, and its
// arguments are the value.
static void applyAnnotations(Module &M) {
  for (const Annotation &Each :
       takeAnnotations(M, tag::KernelAttributePrefix)) {
    if (!isKernel(*Each.Subject))
      continue;
    SmallVector<std::string> Values;
    for (const uint64_t Value : Each.Arguments)
      Values.push_back(utostr(Value));
    // Zeros leave the size of a cluster to the launch.
    if (Each.Text == "nvvm.cluster_dim")
      Values.resize(3, Values.empty() ? "0" : "1");
    Each.Subject->addFnAttr(Each.Text, join(Values, ","));
  }
}

// Clang declares another file's kernel as a plain function, which nvlink
// refuses. __clang_gpu_used_external lists the kernels that the host launches.
static void markExternalKernels(Module &M) {
  const GlobalVariable *List = M.getNamedGlobal("__clang_gpu_used_external");
  const auto IsLaunch = [List](const Use &U) {
    const auto *Call = dyn_cast<CallInst>(U.getUser());
    if (!Call)
      return List && U.getUser() == List->getInitializer();
    return Call->isArgOperand(&U) &&
           Call->getCalledOperand()->getName().contains("cudaLaunchDevice");
  };
  for (Function &F : M)
    if (F.isDeclaration() && any_of(F.uses(), IsLaunch))
      F.setCallingConv(CallingConv::PTX_Kernel);
}

// Clang renames a static variable once it sees the host use it, and device code
// that came earlier is left with the old name.
static void joinRenamedVariables(Module &M) {
  for (GlobalVariable &GV : M.globals())
    if (const auto [Name, Hash] = GV.getName().rsplit("__static__");
        !Hash.empty())
      if (GlobalVariable *Old = M.getNamedGlobal(Name);
          Old && Old->isDeclaration())
        Old->replaceAllUsesWith(&GV);
}

// Clang's atomicCAS has a fence of the system's scope, and nvcc's has none.
static void relaxCompareAndSwap(Module &M) {
  for (Function &F : M)
    if (F.hasLocalLinkage() && F.getName().contains("AtomicCASP"))
      for (Instruction &I : instructions(F))
        if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
          Swap->setSuccessOrdering(AtomicOrdering::Monotonic);
          Swap->setFailureOrdering(AtomicOrdering::Monotonic);
          Swap->setSyncScopeID(M.getContext().getOrInsertSyncScopeID("device"));
        }
}

void dialect::adaptDeviceSide(Module &M) {
  markExternalKernels(M);
  joinRenamedVariables(M);
  for (const IndexVariable &Index : IndexVariables)
    lowerIndexVariable(M, Index);
  defineVirtualTraps(M);
  relaxCompareAndSwap(M);
  applyAnnotations(M);
  markManagedVariables(M);
}
