#include "passes/tuning/RegisterBudget.h"

#include "passes/calls/KernelClone.h"
#include "passes/support/CallGraph.h"
#include "passes/support/Config.h"
#include "passes/support/Debug.h"
#include "passes/support/Tags.h"
#include "passes/support/Target.h"
#include "passes/support/Thresholds.h"
#include "passes/tuning/PlainBuild.h"
#include "passes/tuning/PrivateShared.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace cudasan;

CUDASAN_STATISTIC(NumRaised, "tuning",
                  "Kernels with a crowded loop and a higher cap");

constexpr char MaxRegistersAttribute[] = "nvvm.maxnreg";
constexpr char MinBlocksAttribute[] = "nvvm.minctasm";
constexpr unsigned MaxRegisters = 255;
// What the driver holds separately compiled functions to.
constexpr unsigned RelocatableLimit = 64;
// An SM has four schedulers, and each has its own registers.
constexpr unsigned ThreadsPerWarpOnEachScheduler = 128;
constexpr unsigned RegistersPerLane = 512;
constexpr unsigned Granularity = 8;
constexpr unsigned AtFullOccupancy = 32;

static unsigned warpsWith(unsigned Registers) {
  return RegistersPerLane / alignTo(std::max(Registers, 1U), Granularity);
}

static unsigned registersFor(unsigned Warps) {
  return std::min(MaxRegisters,
                  alignDown(RegistersPerLane / Warps, Granularity));
}

static unsigned largestBlock(const Function &Kernel) {
  constexpr unsigned HardwareLimit = 1024;
  const Attribute Bound = Kernel.getFnAttribute(
      Kernel.hasFnAttribute("nvvm.reqntid") ? "nvvm.reqntid" : "nvvm.maxntid");
  unsigned Threads = 1;
  for (const StringRef Each : split(Bound.getValueAsString(), ',')) {
    unsigned Extent = 0;
    if (!to_integer(Each, Extent))
      return HardwareLimit;
    Threads =
        std::clamp(SaturatingMultiply(Threads, Extent), 1U, HardwareLimit);
  }
  return Bound.isValid() ? Threads : HardwareLimit;
}

// The most registers with which the kernel can still launch every block size
// that it can with Used registers.
static unsigned launchLimit(const Function &Kernel, unsigned Used) {
  return registersFor(
      std::min(warpsWith(Used), divideCeil(largestBlock(Kernel),
                                           ThreadsPerWarpOnEachScheduler)));
}

// Uncapped, ptxas would give every kernel the slow path's registers. A kernel
// at full occupancy keeps it; a larger one gains more from a few spare
// registers.
static unsigned occupancyLimit(unsigned Used, bool MustStayResident,
                               const Config &Cfg) {
  unsigned Spare = MustStayResident || Used <= AtFullOccupancy
                       ? 0
                       : Used / threshold::SpareRegisterDivisor;
  // A checked block calls the runtime at most accesses, and would spill at
  // each.
  if (Cfg.ChecksRaces && !MustStayResident)
    Spare = threshold::SpareRegistersForRaces;
  return registersFor(warpsWith(std::max(Used + Spare, AtFullOccupancy)));
}

// Whether the device link supplies a function that the kernel reaches. The
// driver's own, such as vprintf, need few registers.
static bool callsOtherFiles(Function &Kernel) {
  for (Function *F : reachedFrom(Kernel))
    for (const Instruction &I : instructions(*F)) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      const Function *Callee = Call->getCalledFunction();
      if (!Callee || Callee->isInterposable() ||
          (Callee->isDeclaration() && !Callee->isIntrinsic() &&
           !is_contained({"vprintf", "malloc", "free", "__assertfail"},
                         Callee->getName())))
        return true;
    }
  return false;
}

// The user's own -maxrregcount, which a kernel's cap would override.
static unsigned commandLineLimit(const Config &Cfg) {
  unsigned Limit = MaxRegisters;
  const std::string Words = join(Cfg.PtxasArguments, " ");
  StringRef Value = StringRef(Words).rsplit("-maxrregcount").second.ltrim("= ");
  return Value.consumeInteger(10, Limit) ? MaxRegisters : Limit;
}

static bool declaresLimit(const Function &Kernel) {
  return Kernel.hasFnAttribute(MaxRegistersAttribute) ||
         Kernel.hasFnAttribute(MinBlocksAttribute);
}

// The registers that the kernel's own directives leave it.
static unsigned declaredLimit(const Function &Kernel) {
  const unsigned Blocks = std::max<unsigned>(
      Kernel.getFnAttributeAsParsedInteger(MinBlocksAttribute), 1);
  return Kernel.getFnAttributeAsParsedInteger(
      MaxRegistersAttribute,
      registersFor(divideCeil(Blocks * largestBlock(Kernel),
                              ThreadsPerWarpOnEachScheduler)));
}

void cudasan::capRegisters(Module &M, OptimizationLevel Level,
                           const Config &Cfg) {
  if (Cfg.PlainLogPath.empty() &&
      (Cfg.ClangPath.empty() || Cfg.PtxasPath.empty()))
    return;
  SmallVector<Function *> Kernels;
  for (Function &F : M) {
    if (!isKernel(F) || F.isDeclaration())
      continue;
    // A least number of blocks is often 1, which limits nothing.
    if (!declaresLimit(F) ||
        (!F.hasFnAttribute(MaxRegistersAttribute) && !Cfg.assemblesObject()))
      Kernels.push_back(&F);
    else if (Cfg.assemblesObject() && declaredLimit(F) < RelocatableLimit &&
             !callsOtherFiles(F))
      F.addFnAttr(tag::NeedsOwnCallees);
  }
  if (Kernels.empty())
    return;

  Expected<StringMap<PlainKernel>> Plain =
      Cfg.PlainLogPath.empty() ? buildPlainKernels(M, Kernels, Level, Cfg)
                               : readPlainKernels(Kernels, Cfg.PlainLogPath);
  if (!Plain) {
    M.getContext().diagnose(DiagnosticInfoGeneric(
        "cudasan: kernels are held to 64 registers, because their plain build "
        "failed: " +
            toString(Plain.takeError()),
        DS_Warning));
    Plain = StringMap<PlainKernel>();
  }
  // The device link refuses a kernel that has fewer registers than its callees.
  const bool IsRelocatable = Cfg.assemblesObject();
  for (Function *Kernel : Kernels) {
    const auto [Measured, MayWait] = Plain->lookup(Kernel->getName());
    const unsigned Used = Measured ? Measured : 64;
    unsigned Cap = launchLimit(*Kernel, Used);
    const bool NeedsOwnCallees =
        IsRelocatable && MayWait && !callsOtherFiles(*Kernel);
    if (NeedsOwnCallees)
      Kernel->addFnAttr(tag::NeedsOwnCallees);
    if (!IsRelocatable || NeedsOwnCallees)
      Cap = std::min(Cap, occupancyLimit(Used, MayWait, Cfg));
    // As in ptxas, a kernel's own directives override the command line.
    const unsigned Limit =
        declaresLimit(*Kernel) ? declaredLimit(*Kernel) : commandLineLimit(Cfg);
    Kernel->addFnAttr(MaxRegistersAttribute,
                      std::to_string(std::min(Cap, Limit)));
    CUDASAN_DEBUG(Cfg, "tuning",
                  Kernel->getName()
                      << " takes " << Used
                      << " registers without checks, and may have " << Cap);
    if (Cap == AtFullOccupancy && !MayWait && Limit >= Cap + Granularity)
      Kernel->addFnAttr(tag::MayRaiseCap);
  }
}

void cudasan::separateCappedCallees(Module &M) {
  // Kernels with one cap can share their copies.
  DenseMap<unsigned, DenseMap<Function *, Function *>> CopiesByCap;
  for (Function *Kernel : to_vector(make_pointer_range(M))) {
    if (!Kernel->hasFnAttribute(tag::NeedsOwnCallees))
      continue;
    auto &Copies = CopiesByCap[declaredLimit(*Kernel)];
    SmallVector<Function *> Callers = {Kernel};
    while (!Callers.empty())
      for (Instruction &I : instructions(Callers.pop_back_val())) {
        auto *Call = dyn_cast<CallBase>(&I);
        Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        if (!Callee || Callee->isDeclaration())
          continue;
        Function *&Copy = Copies[Callee];
        if (!Copy)
          Copy = Callers.emplace_back(clonePrivately(*Callee));
        Call->setCalledFunction(Copy);
      }
  }
}

void cudasan::grantSpareRegisters(Function &F) {
  if (!F.hasFnAttribute(tag::MayRaiseCap))
    return;
  ++NumRaised;
  F.addFnAttr(MaxRegistersAttribute,
              std::to_string(AtFullOccupancy + Granularity));
}
