#include "passes/calls/DescriptorTable.h"

#include "passes/calls/KernelClone.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Target.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace cudasan;

// Position 0 is left unused, to stand for "none".
DescriptorTable::DescriptorTable(Module &M, const Config &Cfg,
                                 const IgnoredChecks &Ignored)
    : M(M), Cfg(Cfg), Ignored(Ignored),
      Array(new GlobalVariable(
          M, Type::getInt8Ty(M.getContext()), true,
          GlobalValue::ExternalLinkage, nullptr, "__cudasan_descriptors",
          nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL)),
      Bytes(sizeof(uint32_t)) {}

template <class T>
DescriptorTable::Position DescriptorTable::append(const T &Descriptor) {
  const Position P = Bytes.size();
  const auto *First = reinterpret_cast<const char *>(&Descriptor);
  Bytes.insert(Bytes.end(), First, First + sizeof(T));
  return P;
}

// A relative reference to Target, from the field at FieldOffset in the
// descriptor that is appended next.
template <class T>
abi::Ref<T> DescriptorTable::refer(Position Target, size_t FieldOffset) {
  return {Target ? int32_t(Target - (Bytes.size() + FieldOffset)) : 0};
}

DescriptorTable::Position DescriptorTable::addText(StringRef Text) {
  if (Text.empty())
    return 0;
  Text = Text.take_front(abi::MaxTextLength);
  const auto [Entry, IsNew] = Texts.try_emplace(Text, Bytes.size());
  if (IsNew) {
    Bytes.insert(Bytes.end(), Text.begin(), Text.end());
    Bytes.resize(alignTo(Bytes.size() + 1, sizeof(uint32_t)));
  }
  return Entry->second;
}

const DescriptorTable::SourceFile &
DescriptorTable::sourceFile(const DIFile *File) {
  std::unique_ptr<SourceFile> &Source = Files[File];
  if (Source)
    return *Source;
  Source = std::make_unique<SourceFile>();
  SmallString<256> Path(File->getFilename());
  sys::path::make_absolute(File->getDirectory(), Path);
  Source->IsUserCode = !Cfg.isInSystemDirectory(Path);
  if (Source->IsUserCode)
    if (auto Buffer = MemoryBuffer::getFile(Path)) {
      Source->Buffer = std::move(*Buffer);
      StringRef Text = Source->Buffer->getBuffer();
      Text.consume_front("\xEF\xBB\xBF");
      Text.split(Source->Lines, '\n');
    }
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  Source->Path = Path.str();
  return *Source;
}

// The host finds a kernel's launches by its symbol. Toolkit templates get their
// bare name, since their symbols run to kilobytes.
static StringRef functionName(const DILocation &Where, const Function &F,
                              bool IsUserCode) {
  if (!Where.getInlinedAt() && isKernel(F))
    return sourceSymbolOf(F);
  const DISubprogram *Subprogram = Where.getScope()->getSubprogram();
  if (IsUserCode && !Subprogram->getLinkageName().empty())
    return Subprogram->getLinkageName();
  return Subprogram->getName();
}

DescriptorTable::Position DescriptorTable::addLocation(const DILocation *Where,
                                                       const Function &F) {
  const void *Key = Where ? static_cast<const void *>(Where) : &F;
  if (const Position Known = Locations.lookup(Key))
    return Known;

  abi::Location L = {};
  Position Name = 0, File = 0, Line = 0, Caller = 0;
  if (Where) {
    const SourceFile &Source = sourceFile(Where->getFile());
    L.Line = Where->getLine();
    L.Column = Where->getColumn();
    L.IsUserCode = Source.IsUserCode;
    L.IgnoredChecks = Ignored.at(*Where);
    Name = addText(functionName(*Where, F, Source.IsUserCode));
    File = addText(Source.Path);
    if (L.Line != 0 && L.Line <= Source.Lines.size())
      Line = addText(Source.Lines[L.Line - 1].rtrim());
    if (Where->getInlinedAt())
      Caller = addLocation(Where->getInlinedAt(), F);
  } else {
    Name = addText(sourceSymbolOf(F));
  }
  L.Function = refer<char>(Name, offsetof(abi::Location, Function));
  L.File = refer<char>(File, offsetof(abi::Location, File));
  L.SourceLine = refer<char>(Line, offsetof(abi::Location, SourceLine));
  L.InlinedAt =
      refer<abi::Location>(Caller, offsetof(abi::Location, InlinedAt));
  return Locations[Key] = append(L);
}

Constant *DescriptorTable::pointerTo(Position P) const {
  LLVMContext &Context = M.getContext();
  return ConstantExpr::getAddrSpaceCast(
      ConstantExpr::getGetElementPtr(
          Type::getInt8Ty(Context), Array,
          ConstantInt::get(Type::getInt64Ty(Context), P)),
      PointerType::getUnqual(Context));
}

Constant *DescriptorTable::location(const DILocation *Where,
                                    const Function &F) {
  return pointerTo(addLocation(Where, F));
}

Constant *DescriptorTable::sites(ArrayRef<Site> Run, const Function &F) {
  CUDASAN_ASSERT(!Run.empty(), "a run of sites needs a last one");
  // Locations go first, because the sites must be adjacent.
  SmallVector<Position> Places;
  for (const Site &S : Run)
    Places.push_back(addLocation(S.Where, F));
  const Position First = Bytes.size();
  for (const auto &[S, Place] : zip(Run, Places))
    append(abi::AccessSite{
        refer<abi::Location>(Place, offsetof(abi::AccessSite, Where)), S.Offset,
        S.Size, uint8_t(S.Alignment.value()), S.Type, &S == &Run.back(),
        S.IsAtomic});
  return pointerTo(First);
}

Constant *DescriptorTable::valueSites(ArrayRef<ValueSite> Run,
                                      const Function &F) {
  SmallVector<std::pair<Position, Position>> Referred;
  for (const ValueSite &S : Run)
    Referred.emplace_back(
        addLocation(S.Where, F),
        S.Variable ? addObject(*S.Variable, S.Variable->Storage) : 0);
  const Position First = Bytes.size();
  for (const auto &[S, To] : zip(Run, Referred))
    append(abi::ValueSite{
        refer<abi::Location>(To.first, offsetof(abi::ValueSite, Where)),
        refer<abi::Object>(To.second, offsetof(abi::ValueSite, Variable)),
        uint32_t(S.Variable ? S.Variable->Size.value_or(0) : 0), S.Offset,
        S.Size, S.Unit, S.FirstFlag, S.Kind, S.OnChipStoreWidth,
        &S == &Run.back(), functionSlotOf(F)});
  return pointerTo(First);
}

uint16_t cudasan::functionSlotOf(const Function &F) {
  return xxh3_64bits(sourceSymbolOf(F)) % abi::ContentsScratch::FunctionSlots;
}

Constant *DescriptorTable::object(const StaticObject &Object, bool HasAddress) {
  return pointerTo(addObject(Object, HasAddress));
}

DescriptorTable::Position DescriptorTable::addObject(const StaticObject &Object,
                                                     bool HasAddress) {
  std::string Text = Object.sourceName();
  if (!Text.empty())
    for (const uint64_t Stride : Object.strides())
      Text += '\t' + std::to_string(Stride);
  const Position Name = addText(Text);
  Position &P = Objects[{Name, unsigned(Object.Kind) * 2 + HasAddress}];
  if (!P)
    P = append(abi::Object{refer<char>(Name, offsetof(abi::Object, Name)),
                           Object.Kind, HasAddress});
  return P;
}

void DescriptorTable::finish() {
  // As words in place of bytes, the array is an eighth as many tokens for ptxas
  // to parse.
  Bytes.resize(alignTo(Bytes.size(), sizeof(uint64_t)));
  Array->replaceInitializer(ConstantDataArray::getRaw(
      StringRef(Bytes.data(), Bytes.size()), Bytes.size() / sizeof(uint64_t),
      Type::getInt64Ty(M.getContext())));
  Array->setLinkage(GlobalValue::InternalLinkage);
  Array->setAlignment(Align(sizeof(uint64_t)));
}
