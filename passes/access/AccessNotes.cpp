#include "passes/access/AccessNotes.h"

#include "passes/support/Debug.h"
#include "passes/support/Tags.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace cudasan;

// The operands of tag::Accesses, repeated for each access.
enum AccessField : uint8_t {
  PointerField,
  AccessSizeField,
  AlignmentField,
  AccessTypeField,
  IsActiveField,
  IsSkippableField,
  IsMappedField,
  RoleField,
  FieldCount
};

// The operands of one tag::DelegatedAccess. Its coordinates and offsets follow.
enum DelegatedField : uint8_t {
  DelegatedKindField,
  DelegatedTypeField,
  ThroughField,
  DelegatedIsActiveField,
  HasTileField,
  RankField,
  DelegatedFieldCount
};

static OperandBundleDef bundleOf(const DelegatedAccess &A, IRBuilderBase &B) {
  std::vector<Value *> Fields = {B.getInt8(A.Kind),
                                 B.getInt8(uint8_t(A.Type)),
                                 A.Through,
                                 A.IsActive,
                                 B.getInt1(A.HasTile),
                                 B.getInt8(A.Coordinates.size())};
  append_range(Fields, A.Coordinates);
  append_range(Fields, A.Offsets);
  return OperandBundleDef(tag::DelegatedAccess, std::move(Fields));
}

static void replaceBundles(CallBase &Call, ArrayRef<OperandBundleDef> Bundles) {
  CallBase *Copy = CallBase::Create(&Call, Bundles, Call.getIterator());
  Copy->copyMetadata(Call);
  Copy->takeName(&Call);
  Call.replaceAllUsesWith(Copy);
  Call.eraseFromParent();
}

void cudasan::attachNotes(CallInst &Call, ArrayRef<Access> Accesses,
                          ArrayRef<DelegatedAccess> Delegated, bool IsComplete,
                          ArrayRef<Value *> Outputs) {
  IRBuilder<> B(Call.getContext());
  std::vector<Value *> Fields, Known;
  for (const Access &A : Accesses)
    if (A.IsActive != B.getFalse())
      append_values(
          Fields, A.Pointer, A.Size, B.getInt64(A.Alignment.value()),
          B.getInt8(uint8_t(A.Type)), A.IsActive ? A.IsActive : B.getTrue(),
          B.getInt1(A.IsSkippable), B.getFalse(), B.getInt8(uint8_t(A.Role)));
    else
      // Obligations go by their accesses' numbers, which have now changed.
      Call.setMetadata(tag::Obligations, nullptr);
  for (Value *Output : Outputs)
    Known.push_back(Output ? Output : PoisonValue::get(B.getInt1Ty()));

  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  if (!Fields.empty())
    Bundles.emplace_back(tag::Accesses, std::move(Fields));
  for (const DelegatedAccess &A : Delegated)
    if (A.IsActive != B.getFalse())
      Bundles.push_back(bundleOf(A, B));
  if (!IsComplete)
    Bundles.emplace_back(tag::UnknownAccess, std::vector<Value *>());
  if (!all_of(Known, IsaPred<PoisonValue>))
    Bundles.emplace_back(tag::Outputs, std::move(Known));
  if (Bundles.size() != Call.getNumOperandBundles())
    replaceBundles(Call, Bundles);
}

static ArrayRef<Use> noteOf(const CallBase &Call, StringRef Tag) {
  const std::optional<OperandBundleUse> Bundle = Call.getOperandBundle(Tag);
  return Bundle ? Bundle->Inputs : ArrayRef<Use>();
}

SmallVector<Access, 2> cudasan::notedAccesses(CallBase &Call) {
  SmallVector<Access, 2> Accesses;
  for (ArrayRef<Use> Fields = noteOf(Call, tag::Accesses); !Fields.empty();
       Fields = Fields.drop_front(FieldCount)) {
    CUDASAN_ASSERT(Fields.size() >= FieldCount,
                   "a note of an access is cut short");
    const auto Number = [Fields](AccessField Field) {
      return cast<ConstantInt>(Fields[Field])->getZExtValue();
    };
    Access A = {&Call, Fields[PointerField], Fields[AccessSizeField],
                Align(Number(AlignmentField)),
                abi::AccessType(Number(AccessTypeField))};
    if (Fields[IsActiveField] != ConstantInt::getTrue(Call.getContext()))
      A.IsActive = Fields[IsActiveField];
    A.IsSkippable = Number(IsSkippableField);
    A.IsMapped = Number(IsMappedField);
    A.Role = AccessRole(Number(RoleField));
    A.IsAlignmentExact = true;
    Accesses.push_back(A);
  }
  return Accesses;
}

SmallVector<DelegatedAccess, 0>
cudasan::delegatedAccessesOf(const Instruction &I) {
  SmallVector<DelegatedAccess, 0> All;
  const auto *Call = dyn_cast<CallBase>(&I);
  for (unsigned N = 0; Call && N < Call->getNumOperandBundles(); ++N) {
    const OperandBundleUse Bundle = Call->getOperandBundleAt(N);
    if (Bundle.getTagName() != tag::DelegatedAccess)
      continue;
    const ArrayRef<Use> Fields = Bundle.Inputs;
    const auto Number = [Fields](DelegatedField Field) {
      return cast<ConstantInt>(Fields[Field])->getZExtValue();
    };
    DelegatedAccess A = {
        DelegatedAccess::AccessKind(Number(DelegatedKindField)),
        abi::AccessType(Number(DelegatedTypeField)), Fields[ThroughField],
        Fields[DelegatedIsActiveField], Number(HasTileField) != 0};
    const ArrayRef<Use> Rest = Fields.drop_front(DelegatedFieldCount);
    append_range(A.Coordinates, Rest.take_front(Number(RankField)));
    append_range(A.Offsets, Rest.drop_front(Number(RankField)));
    All.push_back(std::move(A));
  }
  return All;
}

bool cudasan::hasUnknownAccess(const CallBase &Call) {
  return Call.getOperandBundle(tag::UnknownAccess).has_value();
}

Value *cudasan::notedValueOf(Value &V) {
  auto *Part = dyn_cast<ExtractValueInst>(&V);
  auto *Call = dyn_cast<CallBase>(Part ? Part->getAggregateOperand() : &V);
  if (!Call)
    return nullptr;
  const ArrayRef<Use> Outputs = noteOf(*Call, tag::Outputs);
  const unsigned Index = Part ? Part->getIndices().front() : 0;
  if (Index >= Outputs.size() || isa<PoisonValue>(Outputs[Index]))
    return nullptr;
  return Outputs[Index];
}

bool cudasan::isNotedValue(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  return Call && Call->isBundleOperand(&U) &&
         Call->getOperandBundleForOperand(U.getOperandNo()).getTagName() ==
             tag::Outputs;
}

void cudasan::redirectNotedAccess(CallBase &Call, unsigned Index,
                                  Value *Pointer, bool IsMapped) {
  const unsigned First =
      noteOf(Call, tag::Accesses).front().getOperandNo() + Index * FieldCount;
  Call.setOperand(First + PointerField, Pointer);
  Call.setOperand(First + IsMappedField,
                  ConstantInt::getBool(Call.getContext(), IsMapped));
}

void cudasan::resizeNotedTile(CallBase &Call, unsigned Number, Value *Size) {
  const unsigned First = noteOf(Call, tag::Accesses).front().getOperandNo();
  for (const auto &[Index, A] : enumerate(notedAccesses(Call)))
    if (A.Role == AccessRole::Tile && Number-- == 0)
      return Call.setOperand(First + Index * FieldCount + AccessSizeField,
                             Size);
}

void cudasan::redirectMappedAccess(Use &Pointer, Value *Own) {
  IRBuilder<> B(cast<Instruction>(Pointer.getUser()));
  SelectInst *Note = B.Insert(SelectInst::Create(
      B.getTrue(), Pointer, B.CreateAddrSpaceCast(Own, Pointer->getType())));
  Note->setMetadata(tag::Redirection, MDNode::get(B.getContext(), {}));
  Pointer.set(Note);
}

static SelectInst *asRedirection(Value *V) {
  auto *Note = dyn_cast<SelectInst>(V);
  return Note && Note->getMetadata(tag::Redirection) ? Note : nullptr;
}

void cudasan::followRedirection(Access &A) {
  if (SelectInst *Note = asRedirection(A.Pointer)) {
    A.Pointer = Note->getFalseValue();
    A.IsMapped = true;
  }
}

bool cudasan::isPinnedLoad(const Instruction &I) {
  return I.hasMetadata(tag::PinnedLoad);
}

static void eraseNotesOf(CallBase &Call,
                         SmallVectorImpl<WeakTrackingVH> &Released) {
  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  erase_if(Bundles, [&](const OperandBundleDef &Bundle) {
    if (!is_contained<StringRef>({tag::Accesses, tag::DelegatedAccess,
                                  tag::UnknownAccess, tag::Outputs},
                                 Bundle.getTag()))
      return false;
    append_range(Released, Bundle.inputs());
    return true;
  });
  if (Bundles.size() != Call.getNumOperandBundles())
    replaceBundles(Call, Bundles);
}

void cudasan::eraseNotes(Module &M) {
  SmallVector<WeakTrackingVH> Released;
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (SelectInst *Note = asRedirection(&I)) {
        Note->replaceAllUsesWith(Note->getTrueValue());
        Released.push_back(Note->getFalseValue());
        Note->eraseFromParent();
      } else if (auto *Call = dyn_cast<CallBase>(&I)) {
        eraseNotesOf(*Call, Released);
      }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Released);
}
