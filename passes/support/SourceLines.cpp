#include "passes/support/SourceLines.h"

#include "passes/support/Config.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace cudasan;

bool cudasan::isUserCode(const DIFile &File, const Config &Cfg) {
  SmallString<256> Path(File.getFilename());
  sys::path::make_absolute(File.getDirectory(), Path);
  return !Cfg.isInSystemDirectory(Path);
}

SmallVector<Function *> cudasan::userFunctions(Module &M, const Config &Cfg) {
  SmallVector<Function *> Functions;
  DenseMap<const DIFile *, bool> IsUsers;
  for (Function &F : M) {
    if (F.isDeclaration() || !F.getSubprogram())
      continue;
    const auto [Entry, IsNew] =
        IsUsers.try_emplace(F.getSubprogram()->getFile());
    if (IsNew)
      Entry->second = isUserCode(*Entry->first, Cfg);
    if (Entry->second)
      Functions.push_back(&F);
  }
  return Functions;
}

bool cudasan::hasLine(const Instruction &I) {
  return I.getDebugLoc() && I.getDebugLoc().getLine() != 0;
}

void cudasan::recordLinkageName(Function &F) {
  DISubprogram *Subprogram = F.getSubprogram();
  if (Subprogram && Subprogram->getLinkageName().empty())
    Subprogram->replaceLinkageName(MDString::get(F.getContext(), F.getName()));
}

static void replaceQuotes(DIFile &File) {
  // The operands start with the name and the directory.
  for (const auto [Operand, Text] :
       enumerate(std::array{File.getFilename(), File.getDirectory()}))
    if (Text.contains('"')) {
      std::string Changed = Text.str();
      replace(Changed, '"', '\'');
      File.replaceOperandWith(Operand,
                              MDString::get(File.getContext(), Changed));
    }
}

void cudasan::makeFileNamesAssemblable(Module &M) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  const auto ReplaceIn = [](auto Nodes) {
    for (const auto *Node : Nodes)
      if (DIFile *File = Node->getFile())
        replaceQuotes(*File);
  };
  ReplaceIn(Finder.compile_units());
  ReplaceIn(Finder.subprograms());
  ReplaceIn(Finder.scopes());
  ReplaceIn(Finder.types());
  ReplaceIn(map_range(Finder.global_variables(),
                      [](auto *Each) { return Each->getVariable(); }));
}

void LineKeeper::refresh(Function &F) {
  for (BasicBlock &Block : F)
    refresh(Block);
}

void LineKeeper::refresh(BasicBlock &Block) {
  const Function &F = *Block.getParent();
  for (Instruction &I : Block) {
    if (!isa<LoadInst, StoreInst>(I))
      continue;
    if (hasLine(I)) {
      Lines[&I] = I.getDebugLoc();
    } else if (const DebugLoc Lost = Lines.lookup(&I);
               Lost && Lost->getInlinedAtScope()->getSubprogram() ==
                           F.getSubprogram()) {
      I.setDebugLoc(Lost);
    }
  }
}

// Searches outwards from I: its address first, then what uses or feeds it.
static const DILocation *nearbyLocation(const Instruction &I) {
  constexpr size_t SearchLimit = 32;
  SmallSetVector<const Instruction *, SearchLimit> Nearby;
  const auto Consider = [&Nearby](const Value *V) {
    if (const auto *Other = dyn_cast_or_null<Instruction>(V))
      Nearby.insert(Other);
  };
  Consider(dyn_cast_or_null<GetElementPtrInst>(getLoadStorePointerOperand(&I)));
  Consider(&I);
  for (size_t Next = 0; Next < std::min(Nearby.size(), SearchLimit); ++Next) {
    const Instruction *Candidate = Nearby[Next];
    if (hasLine(*Candidate) && !isa<PHINode>(Candidate))
      return Candidate->getDebugLoc();
    if (isa<StoreInst>(I))
      for_each(Candidate->operand_values(), Consider);
    else
      for_each(Candidate->users(), Consider);
  }
  return nullptr;
}

const DILocation *cudasan::bestLocation(const Instruction &I) {
  if (hasLine(I))
    return I.getDebugLoc();
  DISubprogram *Subprogram = I.getFunction()->getSubprogram();
  if (!Subprogram)
    return nullptr;
  if (const DILocation *Nearby = nearbyLocation(I))
    return Nearby;
  return DILocation::get(I.getContext(), Subprogram->getLine(), 0, Subprogram);
}
