#include "passes/tuning/PlainBuild.h"

#include "passes/access/Access.h"
#include "passes/calls/Polling.h"
#include "passes/support/Target.h"
#include "passes/support/TemporaryFile.h"
#include "runtime/abi/Dumps.h"

#include "passes/support/Config.h"
#include "passes/support/Tags.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace cudasan;

namespace {
// The real compile will show the same remarks, warnings and errors.
struct Silence : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &) override { return true; }
};
} // namespace

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const Function &Kernel, OptimizationLevel Level) {
  const Triple &TT = Kernel.getParent()->getTargetTriple();
  std::string Problem;
  const Target *T = TargetRegistry::lookupTarget(TT, Problem);
  if (!T)
    return createStringError(Problem);
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Fast;
  return std::unique_ptr<TargetMachine>(T->createTargetMachine(
      TT, Kernel.getFnAttribute("target-cpu").getValueAsString(),
      Kernel.getFnAttribute("target-features").getValueAsString(), Options,
      std::nullopt, std::nullopt, CodeGenOptLevel(Level.getSpeedupLevel())));
}

static void optimize(Module &M, TargetMachine &Machine,
                     OptimizationLevel Level) {
  // The driver turns these off for the sanitized pipeline, which is built by
  // now.
  for (const StringRef Name : {"sink-common-insts", "hoist-common-insts"})
    if (cl::Option *Option = cl::getRegisteredOptions().lookup(Name))
      Option->reset();
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = Tuning.LoopVectorization =
      Tuning.SLPVectorization = Level.getSpeedupLevel() > 1;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassBuilder Builder(&Machine, Tuning);
  Builder.registerModuleAnalyses(MAM);
  Builder.registerCGSCCAnalyses(CGAM);
  Builder.registerFunctionAnalyses(FAM);
  Builder.registerLoopAnalyses(LAM);
  Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  Builder.buildPerModuleDefaultPipeline(Level).run(M, MAM);
}

static Error writePtx(Module &M, TargetMachine &Machine, StringRef Path) {
  std::error_code Failure;
  raw_fd_ostream Out(Path, Failure);
  if (Failure)
    return createFileError(Path, Failure);
  {
    legacy::PassManager CodeGen;
    if (Machine.addPassesToEmitFile(CodeGen, Out, nullptr,
                                    CodeGenFileType::AssemblyFile))
      return createStringError("the target cannot write PTX");
    CodeGen.run(M);
  }
  return Error::success();
}

static StringMap<unsigned> parseRegisterCounts(StringRef Log) {
  const Regex Entry("Compiling entry function '([^']+)'");
  const Regex Used("Used ([0-9]+) registers");
  StringMap<unsigned> Counts;
  StringRef Kernel;
  SmallVector<StringRef, 2> Match;
  for (const StringRef Line : split(Log, '\n'))
    if (Entry.match(Line, &Match))
      Kernel = Match[1];
    else if (Used.match(Line, &Match))
      to_integer(Match[1], Counts[Kernel]);
  return Counts;
}

static Expected<StringMap<unsigned>> assemble(Module &M, TargetMachine &Machine,
                                              OptimizationLevel Level,
                                              const Config &Cfg) {
  const TemporaryFile Ptx("ptx"), Cubin("cubin"), Log("log");
  for (const TemporaryFile *File : {&Ptx, &Cubin, &Log})
    if (File->Failure)
      return createFileError("temporary file", File->Failure);
  if (Error Failure = writePtx(M, Machine, Ptx.Path))
    return Failure;

  const std::string Optimization =
      "-O" + std::to_string(Level.getSpeedupLevel());
  SmallVector<StringRef> Command{
      Cfg.PtxasPath,          "-m64", "-v",       Optimization, "--gpu-name",
      Machine.getTargetCPU(), "-o",   Cubin.Path, Ptx.Path};
  append_range(Command, Cfg.PtxasArguments);
  std::string Problem;
  const int Status =
      sys::ExecuteAndWait(Cfg.PtxasPath, Command, std::nullopt,
                          {std::nullopt, Log.Path, Log.Path}, 0, 0, &Problem);
  const auto Output = MemoryBuffer::getFile(Log.Path);
  if (!Output)
    return createFileError(Log.Path, Output.getError());
  if (Status != 0)
    return createStringError(Problem +
                             (*Output)->getBuffer().split('\n').first);
  return parseRegisterCounts((*Output)->getBuffer());
}

Expected<StringMap<PlainKernel>>
cudasan::buildPlainKernels(const Module &M, ArrayRef<Function *> Kernels,
                           OptimizationLevel Level, const Config &Cfg) {
  Expected<std::unique_ptr<TargetMachine>> Machine =
      createMachine(*Kernels.front(), Level);
  if (!Machine)
    return Machine.takeError();

  LLVMContext &Context = M.getContext();
  std::unique_ptr<DiagnosticHandler> Handler = Context.getDiagnosticHandler();
  Context.setDiagnosticHandler(std::make_unique<Silence>());
  const scope_exit Restore(
      [&] { Context.setDiagnosticHandler(std::move(Handler)); });

  ValueToValueMapTy Copies;
  const std::unique_ptr<Module> Copy = CloneModule(M, Copies);
  StripDebugInfo(*Copy);
  // Without checks, <cudasan/cudasan.h> makes no calls.
  for (const StringRef Name : {tag::RangeRequest, abi::DumpName})
    if (Function *Request = Copy->getFunction(Name))
      for (User *Call : make_early_inc_range(Request->users()))
        cast<Instruction>(Call)->eraseFromParent();
  // Kernels that need no cap would only cost time.
  const SmallPtrSet<const Function *, 8> Wanted(from_range, Kernels);
  for (const Function &F : M)
    if (isKernel(F) && !F.isDeclaration() && !Wanted.contains(&F)) {
      auto *Unwanted = cast<Function>(Copies[&F]);
      const GlobalValue::LinkageTypes Linkage = Unwanted->getLinkage();
      Unwanted->deleteBody();
      Unwanted->setLinkage(Linkage);
      ReturnInst::Create(Context, BasicBlock::Create(Context, "", Unwanted));
    }
  optimize(*Copy, **Machine, Level);
  StringMap<PlainKernel> Built;
  for (Function &F : *Copy)
    if (isKernel(F) && !F.isDeclaration())
      Built[F.getName()].MayWait = mayWaitForOtherBlocks(F);
  Expected<StringMap<unsigned>> Registers =
      assemble(*Copy, **Machine, Level, Cfg);
  if (!Registers)
    return Registers.takeError();
  for (const auto &[Name, Count] : *Registers)
    Built[Name].Registers = Count;
  return Built;
}
