// Gives each shared variable of a module its own place in the shared window.

#include "passes/cpu/Retarget.h"
#include "passes/support/Target.h"
#include "runtime/abi/Cpu.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;
using namespace cudasan;

static bool isShared(const Type *Ty) {
  return Ty->isPtrOrPtrVectorTy() &&
         Ty->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

static uint64_t sizeOf(const GlobalVariable &GV) {
  return GV.getDataLayout().getTypeAllocSize(GV.getValueType());
}

static bool isDynamic(const GlobalVariable &GV) {
  return GV.isDeclaration() && sizeOf(GV) == 0;
}

// No shared address is a constant any more, not even one made of an integer.
static void expandSharedConstants(Module &M) {
  SmallSetVector<Constant *, 32> Expressions;
  const auto AddOperands = [&Expressions](User &U) {
    for (Value *Operand : U.operand_values())
      if (isa<ConstantExpr, ConstantAggregate>(Operand))
        Expressions.insert(cast<Constant>(Operand));
  };
  for (Instruction *I : collect<Instruction>(M))
    AddOperands(*I);
  SmallVector<Constant *> Shared;
  for (size_t Next = 0; Next < Expressions.size(); ++Next) {
    Constant *C = Expressions[Next];
    AddOperands(*C);
    if (isShared(C->getType()) ||
        any_of(C->operand_values(),
               [](const Value *V) { return isShared(V->getType()); }))
      Shared.push_back(C);
  }
  convertUsersOfConstantsToInstructions(Shared, nullptr,
                                        /*RemoveDeadConstants=*/false,
                                        /*IncludeSelf=*/true);
}

static Value *emitWindow(IRBuilderBase &B) {
  return B.CreateLoad(
      B.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED),
      B.CreatePtrAdd(emitThreadAddress(B),
                     B.getInt64(offsetof(abi::CpuThread, SharedWindow))));
}

// A shared address has 32 bits, whatever integer holds it.
static void lowerIntegerCast(CastInst &Cast) {
  IRBuilder<> B(&Cast);
  Value *Source = Cast.getOperand(0);
  Type *OffsetType = Source->getType()->getWithNewType(B.getInt32Ty());
  Type *WordType = Source->getType()->getWithNewType(B.getInt64Ty());
  if (isa<IntToPtrInst>(Cast) && isShared(Cast.getType())) {
    Value *Offset = B.CreateZExtOrTrunc(Source, OffsetType);
    replace(Cast,
            B.CreatePtrAdd(emitWindow(B), B.CreateZExt(Offset, WordType)));
  } else if (isa<PtrToIntInst, PtrToAddrInst>(Cast) &&
             isShared(Source->getType())) {
    Value *Start = B.CreatePtrToInt(emitWindow(B), B.getInt32Ty());
    if (auto *Vector = dyn_cast<VectorType>(OffsetType))
      Start = B.CreateVectorSplat(Vector->getElementCount(), Start);
    // The builder would fold the cast of a variable into a constant again.
    Value *Offset =
        B.CreateSub(B.Insert(new PtrToIntInst(Source, OffsetType)), Start);
    replace(Cast, B.CreateZExtOrTrunc(Offset, Cast.getType()));
  }
}

// What a GPU would reserve: the variables of all that the kernel may call.
static uint32_t staticSize(Function &Kernel) {
  SmallSetVector<GlobalObject *, 16> Reached;
  Reached.insert(&Kernel);
  uint64_t Size = 0;
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    auto *F = dyn_cast<Function>(Reached[Next]);
    if (!F) {
      Size += sizeOf(*cast<GlobalVariable>(Reached[Next]));
      continue;
    }
    for (Instruction &I : instructions(*F))
      for (Value *Operand : I.operand_values())
        if (auto *Object = dyn_cast<GlobalObject>(Operand);
            Object && (isa<Function>(Object) || isShared(Object->getType())))
          Reached.insert(Object);
  }
  return Size;
}

namespace {
// Where a variable lies: Offset bytes after the offset that ModuleOffset holds.
struct Place {
  Value *ModuleOffset;
  Value *Offset;
};
} // namespace

// Other objects may name the variable, or define it too. So its symbol becomes
// a Place in memory, of which the linker picks one.
static GlobalVariable *publishPlace(GlobalVariable &GV, const Place &Own) {
  Constant *Fields = ConstantStruct::getAnon(
      {cast<Constant>(Own.ModuleOffset), cast<Constant>(Own.Offset)});
  auto *Published = new GlobalVariable(
      *GV.getParent(), Fields->getType(), true,
      GV.isWeakForLinker() ? GlobalValue::WeakAnyLinkage : GV.getLinkage(),
      GV.isDeclaration() ? nullptr : Fields);
  Published->takeName(&GV);
  return Published;
}

static Value *emitOffset(IRBuilderBase &B, Place P, GlobalVariable *Published) {
  if (Published) {
    P.ModuleOffset = B.CreateLoad(B.getPtrTy(), Published);
    P.Offset = B.CreateLoad(
        B.getInt32Ty(),
        B.CreateStructGEP(Published->getValueType(), Published, 1));
  }
  return B.CreateZExt(
      B.CreateAdd(B.CreateLoad(B.getInt32Ty(), P.ModuleOffset), P.Offset),
      B.getInt64Ty());
}

static void lowerVariable(GlobalVariable &GV, SharedLayout &Layout,
                          bool IsRelocatable) {
  GV.removeDeadConstantUsers();
  if (!all_of(GV.users(), IsaPred<Instruction>))
    reportFatalUsageError("cudasan: the address of the shared variable " +
                          Twine(demangle(GV.getName())) +
                          " cannot be a static initializer");
  IRBuilder<> B(GV.getContext());
  Layout.Size = alignTo(Layout.Size, GV.getAlign().valueOrOne());
  const Place Own = {Layout.Offset, B.getInt32(Layout.Size)};
  Layout.Size += sizeOf(GV);
  const bool IsLinked =
      IsRelocatable && !GV.hasLocalLinkage() && !isDynamic(GV);
  GlobalVariable *Published = IsLinked ? publishPlace(GV, Own) : nullptr;
  GlobalVariable *DebugPointer = createDebugPointer(GV);

  DenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(GV.uses())) {
    Function *F = cast<Instruction>(U.getUser())->getFunction();
    Value *&Address = Addresses[F];
    if (!Address) {
      B.SetInsertPoint(afterAllocas(*F));
      B.SetCurrentDebugLocation(DebugLoc());
      Value *Offset = isDynamic(GV) ? B.getInt64(abi::DynamicSharedOffset)
                                    : emitOffset(B, Own, Published);
      Address = B.CreatePtrAdd(emitWindow(B), Offset);
      if (DebugPointer)
        B.CreateStore(Address, B.CreateThreadLocalAddress(DebugPointer));
    }
    U.set(Address);
  }
  GV.eraseFromParent();
}

SharedLayout cudasan::lowerSharedMemory(Module &M, bool IsRelocatable) {
  expandSharedConstants(M);
  for (CastInst *Cast : collect<CastInst>(M))
    lowerIntegerCast(*Cast);

  SharedLayout Layout;
  for (Function &F : M)
    if (isKernel(F))
      Layout.KernelSizes[&F] = staticSize(F);
  Constant *Zero = ConstantInt::get(Type::getInt32Ty(M.getContext()), 0);
  Layout.Offset = new GlobalVariable(M, Zero->getType(), false,
                                     GlobalValue::InternalLinkage, Zero,
                                     "cudasan.shared_offset");
  for (GlobalVariable &GV : make_early_inc_range(M.globals()))
    if (isShared(GV.getType()))
      lowerVariable(GV, Layout, IsRelocatable);
  return Layout;
}
