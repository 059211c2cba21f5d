#include "passes/tuning/ColdArguments.h"

#include "passes/support/Tags.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace cudasan;

namespace {
// How to shorten one parameter. At most one field is set.
struct Shortening {
  Constant *Always = nullptr;
  GlobalVariable *Within = nullptr;
};
} // namespace

static std::pair<GlobalVariable *, int64_t> splitAddress(Value *V,
                                                         const DataLayout &DL) {
  int64_t Offset = 0;
  Value *Base = V->getType()->isPointerTy()
                    ? GetPointerBaseWithConstantOffset(V, Offset, DL)
                    : nullptr;
  return {isUInt<31>(Offset) ? dyn_cast_or_null<GlobalVariable>(Base) : nullptr,
          Offset};
}

static Shortening shorteningOf(Argument &Parameter) {
  Function &F = *Parameter.getParent();
  const auto Given = map_to_vector(F.users(), [&Parameter](User *Call) {
    return Call->getOperand(Parameter.getArgNo());
  });
  if (isa<Constant>(Given.front()) && all_equal(Given))
    return {cast<Constant>(Given.front())};
  const auto Bases = map_to_vector(Given, [&F](Value *V) {
    return splitAddress(V, F.getDataLayout()).first;
  });
  return {nullptr, all_equal(Bases) ? Bases.front() : nullptr};
}

static Function &moveBody(Function &Old, ArrayRef<Shortening> Plan) {
  LLVMContext &Context = Old.getContext();
  SmallVector<Type *> Types;
  for (const auto &[Parameter, How] : zip(Old.args(), Plan))
    if (!How.Always)
      Types.push_back(How.Within ? Type::getInt32Ty(Context)
                                 : Parameter.getType());
  Function *New =
      Function::Create(FunctionType::get(Old.getReturnType(), Types, false),
                       Old.getLinkage(), "", Old.getParent());
  New->takeName(&Old);
  New->addFnAttrs(AttrBuilder(Context, Old.getAttributes().getFnAttrs()));
  New->splice(New->begin(), &Old);
  IRBuilder<> B(&*afterAllocas(*New));
  Argument *Next = New->arg_begin();
  for (const auto &[Parameter, How] : zip(Old.args(), Plan)) {
    Value *Whole = How.Always ? static_cast<Value *>(How.Always) : Next++;
    if (How.Within)
      Whole =
          B.CreatePtrAdd(B.CreatePointerCast(How.Within, Parameter.getType()),
                         B.CreateZExt(Whole, B.getInt64Ty()));
    Parameter.replaceAllUsesWith(Whole);
  }
  return *New;
}

static void redirect(CallInst &Call, Function &To, ArrayRef<Shortening> Plan) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Arguments;
  for (const auto &[Given, How] : zip(Call.args(), Plan))
    if (How.Within)
      Arguments.push_back(
          B.getInt32(splitAddress(Given, Call.getDataLayout()).second));
    else if (!How.Always)
      Arguments.push_back(Given);
  CallInst *Shorter = B.CreateCall(&To, Arguments);
  Shorter->setAttributes(AttributeList::get(
      B.getContext(), Call.getAttributes().getFnAttrs(), {}, {}));
  Call.replaceAllUsesWith(Shorter);
  Call.eraseFromParent();
}

static bool isSlowPathEntry(const Function &F) {
  return F.hasFnAttribute(tag::Runtime) && F.hasFnAttribute(Attribute::Cold) &&
         F.getName().starts_with("__cudasan") && !F.use_empty() &&
         !F.hasAddressTaken();
}

void cudasan::shortenColdArguments(Module &M) {
  for (Function *F : to_vector(make_pointer_range(M))) {
    if (!isSlowPathEntry(*F))
      continue;
    const auto Plan = map_to_vector(F->args(), shorteningOf);
    Function &Shorter = moveBody(*F, Plan);
    for (User *Call : make_early_inc_range(F->users()))
      redirect(*cast<CallInst>(Call), Shorter, Plan);
    F->eraseFromParent();
  }
}
