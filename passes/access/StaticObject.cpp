#include "passes/access/StaticObject.h"

#include "passes/support/Target.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace cudasan;
using abi::ObjectKind;

// Clang's name for the constant that initializes, and may replace, a local.
constexpr StringRef LocalInitializerPrefix = "__const.";

// `extern T a[]`, or a struct that ends in such an array.
static bool isOpenEnded(Type *Ty) {
  while (auto *Struct = dyn_cast<StructType>(Ty)) {
    if (Struct->isOpaque() || Struct->getNumElements() == 0)
      return true;
    Ty = Struct->elements().back();
  }
  return Ty->isArrayTy() && Ty->getArrayNumElements() == 0;
}

static std::optional<StaticObject> ofVariable(GlobalVariable &GV) {
  const unsigned Space = GV.getAddressSpace();
  if (GV.isDeclaration() && isOpenEnded(GV.getValueType())) {
    if (Space == NVPTXAS::ADDRESS_SPACE_SHARED)
      return StaticObject{&GV, ObjectKind::DynamicShared, std::nullopt,
                          GV.getName()};
    return std::nullopt;
  }
  ObjectKind Kind = ObjectKind::Device;
  if (GV.getName().starts_with(LocalInitializerPrefix))
    Kind = ObjectKind::Local;
  else if (Space == NVPTXAS::ADDRESS_SPACE_SHARED)
    Kind = ObjectKind::Shared;
  else if (Space == NVPTXAS::ADDRESS_SPACE_CONST)
    Kind = ObjectKind::Constant;
  return StaticObject{&GV, Kind,
                      GV.getDataLayout().getTypeAllocSize(GV.getValueType()),
                      GV.getName()};
}

std::optional<StaticObject> StaticObject::of(Value *V) {
  if (auto *GV = dyn_cast<GlobalVariable>(V))
    return ofVariable(*GV);
  if (auto *Alloca = dyn_cast<AllocaInst>(V))
    return StaticObject{V, ObjectKind::Local,
                        Alloca->getAllocationSize(Alloca->getDataLayout()),
                        V->getName()};
  if (auto *Parameter = dyn_cast<Argument>(V);
      Parameter && Parameter->hasByValAttr())
    return StaticObject{V, ObjectKind::Parameter,
                        Parameter->getPassPointeeByValueCopySize(
                            Parameter->getParent()->getDataLayout()),
                        V->getName()};
  return std::nullopt;
}

std::string StaticObject::sourceName() const {
  // Clang's names for temporaries.
  if (RawName.starts_with("ref.tmp") || RawName.starts_with("agg.tmp") ||
      RawName.starts_with("retval"))
    return "";
  if (RawName.starts_with(LocalInitializerPrefix))
    return RawName.rsplit('.').second.str();
  const std::string Name = demangle(RawName.split('.').first);
  // A function's static variable demangles to `function(int)::name`.
  const size_t Scope = Name.rfind("::");
  const bool IsInFunction = RawName.starts_with("_ZZ");
  return IsInFunction && Scope != std::string::npos ? Name.substr(Scope + 2)
                                                    : Name;
}

SmallVector<uint64_t, 2> StaticObject::strides() const {
  SmallVector<uint64_t, 2> Strides;
  const auto Add = [&Strides](Type *Ty, const DataLayout &DL) {
    while (Ty->isArrayTy()) {
      Ty = Ty->getArrayElementType();
      Strides.push_back(DL.getTypeAllocSize(Ty));
    }
  };
  if (const auto *GV = dyn_cast_or_null<GlobalVariable>(Storage))
    Add(GV->getValueType(), GV->getDataLayout());
  else if (const auto *Local = dyn_cast_or_null<AllocaInst>(Storage))
    Add(Local->getAllocatedType(), Local->getDataLayout());
  return Strides;
}

Value *StaticObject::emitSize(IRBuilderBase &B) const {
  if (Size)
    return B.getInt64(*Size);
  if (auto *Alloca = dyn_cast<AllocaInst>(Storage))
    return B.CreateMul(
        B.CreateZExtOrTrunc(Alloca->getArraySize(), B.getInt64Ty()),
        B.getInt64(Alloca->getDataLayout().getTypeAllocSize(
            Alloca->getAllocatedType())));
  return B.CreateZExt(
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}),
      B.getInt64Ty());
}

static bool onlyAccessesThrough(const Use &U) {
  const User *Consumer = U.getUser();
  if (isa<LoadInst, ICmpInst, IntrinsicInst>(Consumer))
    return !Consumer->getType()->isPointerTy() || isa<LoadInst>(Consumer);
  if (isa<StoreInst>(Consumer))
    return U.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Consumer))
    return U.getOperandNo() == 0;
  const auto *Call = dyn_cast<CallBase>(Consumer);
  // Even a callee that captures nothing may lose the root, as at a ptrmask.
  return Call && Call->isArgOperand(&U) &&
         Call->isByValArgument(Call->getArgOperandNo(&U));
}

bool cudasan::addressEscapes(const Value &V) {
  SmallVector<const Value *> Pending{&V};
  SmallPtrSet<const Value *, 16> Seen{&V};
  while (!Pending.empty())
    for (const Use &U : Pending.pop_back_val()->uses()) {
      const User *Consumer = U.getUser();
      if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(
              Consumer)) {
        if (Seen.insert(Consumer).second)
          Pending.push_back(Consumer);
      } else if (!onlyAccessesThrough(U)) {
        return true;
      }
    }
  return false;
}

SmallVector<Value *> cudasan::escapingLocals(Function &F) {
  SmallVector<Value *> Locals;
  for (Argument &Parameter : F.args())
    if (Parameter.hasByValAttr() && addressEscapes(Parameter))
      Locals.push_back(&Parameter);
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca() && addressEscapes(*Local))
      Locals.push_back(Local);
  return Locals;
}

uint64_t cudasan::allocatedSize(const AllocaInst &Local) {
  return Local.getAllocationSize(Local.getDataLayout())
      .value_or(TypeSize::getZero());
}
