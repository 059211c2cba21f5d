#include "passes/support/Ignorelist.h"

#include "passes/calls/StackDepth.h"
#include "passes/support/Annotations.h"
#include "passes/support/Options.h"
#include "passes/support/SourceLines.h"
#include "passes/support/Target.h"
#include "runtime/abi/Descriptors.h"
#include "runtime/abi/Device.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SpecialCaseList.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;
using namespace cudasan;

constexpr std::pair<StringLiteral, uint8_t> NamedChecks[] = {
    {"cuda-address", abi::BoundsBit | abi::UninitBit},
    {"cuda-bounds", abi::BoundsBit},
    {"cuda-uninit", abi::UninitBit},
    {"cuda-thread", abi::RaceBit | abi::SyncBit},
    {"cuda-race", abi::RaceBit},
    {"cuda-sync", abi::SyncBit}};

// By linkage name, which outlasts inlining and cloning.
static StringMap<uint8_t> &ignoredFunctions() {
  static StringMap<uint8_t> Functions;
  return Functions;
}

// With its scope, and with template arguments and without.
static SmallVector<std::string> namesOf(const DISubprogram &Function) {
  const std::string Symbol = Function.getLinkageName().str();
  SmallVector<std::string> Names = {Symbol, demangle(Symbol),
                                    Function.getName().str()};
  if (ItaniumPartialDemangler Parts; !Parts.partialDemangle(Symbol.c_str()))
    if (const std::unique_ptr<char, decltype(&free)> Name(
            Parts.getFunctionName(nullptr, nullptr), free);
        Name) {
      Names.emplace_back(Name.get());
      Names.emplace_back(StringRef(Name.get()).split('<').first);
    }
  Names.emplace_back(Function.getName().split('<').first);
  return Names;
}

static bool isListed(const SpecialCaseList &List, StringRef Section,
                     const DISubprogram &Function,
                     ArrayRef<std::string> Names) {
  SmallString<256> Path(Function.getFilename());
  sys::path::make_absolute(Function.getDirectory(), Path);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return any_of(Names,
                [&](StringRef Name) {
                  return List.inSection(Section, "fun", Name);
                }) ||
         List.inSection(Section, "src", Function.getFilename()) ||
         List.inSection(Section, "src", Path);
}

static uint8_t listedChecks(const SpecialCaseList &List,
                            const DISubprogram &Function) {
  const SmallVector<std::string> Names = namesOf(Function);
  uint8_t Checks = 0;
  for (const auto &[Section, Bits] : NamedChecks)
    if (isListed(List, Section, Function, Names))
      Checks |= Bits;
  return Checks;
}

// Names is the macro's arguments, as they were typed.
static uint8_t markedChecks(const Function &F, StringRef Names) {
  uint8_t Checks = 0;
  for (StringRef Name : split(Names, ',')) {
    Name = Name.trim("\" ");
    const auto *Known = find_if(
        NamedChecks, [Name](const auto &Row) { return Row.first == Name; });
    if (Known != std::end(NamedChecks))
      Checks |= Known->second;
    else
      F.getContext().emitError("cudasan: CUDASAN_NO_SANITIZE on '" +
                               demangle(F.getName()) + "' names no check: '" +
                               Name + "'; the checks are " +
                               join(make_first_range(NamedChecks), ", "));
  }
  return Checks;
}

// The checks that are off in Kernel, and in all of the user's code that it can
// reach in this module.
static uint8_t checksIgnoredThroughout(const Function &Kernel) {
  uint8_t Ignored = UINT8_MAX;
  SetVector<const Function *> Reached;
  Reached.insert(&Kernel);
  for (size_t Next = 0; Next < Reached.size() && Ignored; ++Next) {
    const DISubprogram *Subprogram = Reached[Next]->getSubprogram();
    if (Subprogram && (Next == 0 || isUserCode(*Subprogram->getFile())))
      Ignored &= ignoredFunctions().lookup(Subprogram->getLinkageName());
    for (const Instruction &I : instructions(*Reached[Next]))
      for (const Value *Operand : I.operands())
        if (const auto *Callee = dyn_cast<Function>(Operand);
            Callee && !Callee->isDeclaration())
          Reached.insert(Callee);
  }
  return Ignored;
}

// So that the host does not count a launch as checked when nothing in it is.
static void defineRemainingChecks(Module &M) {
  const uint8_t Enabled = (ChecksBounds ? abi::BoundsBit : 0) |
                          (ChecksUninit ? abi::UninitBit : 0) |
                          (ChecksRaces ? abi::RaceBit : 0) |
                          (ChecksSync ? abi::SyncBit : 0);
  for (const Function &F : M)
    if (isKernel(F) && F.getSubprogram() && !F.isDeclaration())
      if (const uint8_t Ignored = Enabled & checksIgnoredThroughout(F))
        defineForHost(M, abi::RemainingChecksPrefix + F.getName(),
                      ConstantInt::get(Type::getInt32Ty(M.getContext()),
                                       Enabled & ~Ignored));
}

void cudasan::applyIgnorelists(Module &M) {
  ignoredFunctions().clear();
  constexpr StringLiteral Prefix = "cudasan.no_sanitize:";
  for (const Annotation &Mark : takeAnnotations(M, Prefix))
    ignoredFunctions()[Mark.Subject->getName()] |= markedChecks(
        *Mark.Subject, StringRef(Mark.Text).drop_front(Prefix.size()));
  const std::unique_ptr<SpecialCaseList> List = SpecialCaseList::createOrDie(
      {Ignorelists.begin(), Ignorelists.end()}, *vfs::getRealFileSystem());
  for (const Function &F : M) {
    const DISubprogram *Subprogram = F.getSubprogram();
    if (!Subprogram || F.isDeclaration())
      continue;
    uint8_t Checks = Ignorelists.empty() ? 0 : listedChecks(*List, *Subprogram);
    if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      Checks = UINT8_MAX;
    if (Checks)
      ignoredFunctions()[Subprogram->getLinkageName()] |= Checks;
  }
  defineRemainingChecks(M);
}

uint8_t cudasan::ignoredChecksAt(const DILocation &Where) {
  return ignoredFunctions().lookup(
      Where.getScope()->getSubprogram()->getLinkageName());
}

bool cudasan::ignoresBounds(const DILocation *Where) {
  for (; Where && !ignoredFunctions().empty(); Where = Where->getInlinedAt()) {
    if (ignoredChecksAt(*Where) & abi::BoundsBit)
      return true;
    if (isUserCode(*Where->getFile()))
      break;
  }
  return false;
}
