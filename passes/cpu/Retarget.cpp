// Orders the steps of retargeting, and does those that concern symbols and
// attributes.

#include "passes/cpu/Retarget.h"

#include "passes/support/Config.h"
#include "passes/support/EmbeddedBitcode.h"
#include "passes/support/Target.h"
#include "runtime/abi/Cpu.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace cudasan;

// Demanglers show it as "[clone .device]".
constexpr char DeviceSuffix[] = ".device";

void cudasan::replace(Instruction &Old, Value *With) {
  if (!Old.use_empty())
    Old.replaceAllUsesWith(With);
  Old.eraseFromParent();
}

CallInst *cudasan::callLibrary(IRBuilderBase &B, StringRef Name, Type *Result,
                               ArrayRef<Value *> Arguments) {
  const auto Parameters = map_to_vector(
      Arguments, [](const Value *Argument) { return Argument->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          Name, FunctionType::get(Result, Parameters, false)),
                      Arguments);
}

Value *cudasan::emitThreadAddress(IRBuilderBase &B) {
  GlobalVariable *Thread = B.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "__cudasan_cpu_thread",
      ArrayType::get(B.getInt8Ty(), sizeof(abi::CpuThread)));
  Thread->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  return B.CreateThreadLocalAddress(Thread);
}

Constant *cudasan::createText(Module &M, StringRef Text) {
  Constant *Bytes = ConstantDataArray::getString(M.getContext(), Text);
  auto *GV = new GlobalVariable(M, Bytes->getType(), true,
                                GlobalValue::PrivateLinkage, Bytes, "text");
  GV->setAlignment(Align(1));
  return GV;
}

// Offsets that the device's optimizer folded must still hold.
static void requireSameLayout(const Module &M, const DataLayout &Host) {
  const DataLayout &Device = M.getDataLayout();
  if (Device.getPointerSize(NVPTXAS::ADDRESS_SPACE_SHARED) !=
      Host.getPointerSize())
    reportFatalUsageError("cudasan: the CPU device needs 64-bit pointers; "
                          "remove -fcuda-short-ptr");
  for (StructType *Struct : M.getIdentifiedStructTypes())
    if (Struct->isSized() &&
        (Device.getTypeAllocSize(Struct) != Host.getTypeAllocSize(Struct) ||
         Device.getStructLayout(Struct)->getMemberOffsets() !=
             Host.getStructLayout(Struct)->getMemberOffsets()))
      reportFatalUsageError("cudasan: the CPU device cannot lay out " +
                            Struct->getName() + " as a GPU does");
}

// Leaves only what the host's flags and lists will not clash with.
static void adoptTarget(Module &M, const Module &Host) {
  M.setTargetTriple(Host.getTargetTriple());
  M.setDataLayout(Host.getDataLayout());
  M.setModuleInlineAsm("");
  for (NamedMDNode &Node : make_early_inc_range(M.named_metadata()))
    if (Node.getName() != "llvm.dbg.cu")
      M.eraseNamedMetadata(&Node);
  for (GlobalVariable &GV : make_early_inc_range(M.globals()))
    if (GV.hasAppendingLinkage())
      GV.eraseFromParent();
}

static SmallVector<GlobalVariable *> adoptVariables(Module &M) {
  // Programs rely on a GPU's generous placement when they cast a char array.
  constexpr Align Customary = Align::Constant<16>();
  SmallVector<GlobalVariable *> Variables;
  for (GlobalVariable &GV : M.globals()) {
    if (GV.isDeclaration())
      continue;
    if (!GV.hasPrivateLinkage())
      GV.setAlignment(
          std::max(M.getDataLayout().getPreferredAlign(&GV), Customary));
    if (GV.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      continue;
    // The host writes to __constant__ variables.
    if (GV.isExternallyInitialized())
      GV.setConstant(false);
    GV.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    Variables.push_back(&GV);
  }
  return Variables;
}

static void adaptAccesses(Module &M) {
  // The host has instructions that fault below 16 bytes of alignment, and would
  // use them to merge accesses that a GPU makes one by one.
  constexpr Align Harmless = Align::Constant<8>();
  const auto Relax = [Harmless](MaybeAlign A) {
    return std::min(A.valueOrOne(), Harmless);
  };
  for (Instruction *I : collect<Instruction>(M)) {
    if (I->isAtomic()) {
      setAtomicSyncScopeID(I, SyncScope::System);
    } else if (isa<LoadInst, StoreInst>(I)) {
      setLoadStoreAlignment(I, Relax(getLoadStoreAlignment(I)));
    } else if (auto *Fill = dyn_cast<MemIntrinsic>(I)) {
      Fill->setDestAlignment(Relax(Fill->getDestAlign()));
      if (auto *Copy = dyn_cast<MemTransferInst>(I))
        Copy->setSourceAlignment(Relax(Copy->getSourceAlign()));
    }
  }
}

// What the device's optimizer inferred is no longer true: special registers are
// memory now, and other threads run inside calls.
static AttributeList keepPortable(LLVMContext &Context, AttributeList Old,
                                  unsigned ParameterCount) {
  AttributeList New = Old.removeFnAttributes(Context);
  for (const Attribute::AttrKind Kind :
       {Attribute::AlwaysInline, Attribute::Cold, Attribute::NoInline,
        Attribute::NoReturn, Attribute::OptimizeNone})
    if (Old.hasFnAttr(Kind))
      New = New.addFnAttribute(Context, Kind);
  for (unsigned Index = 0; Index < ParameterCount; ++Index) {
    New = New.removeParamAttribute(Context, Index, Attribute::NoAlias);
    if (!New.hasParamAttr(Index, Attribute::ByVal))
      New = New.removeParamAttribute(Context, Index, Attribute::Alignment);
  }
  return New.addFnAttribute(Context, Attribute::NoUnwind);
}

template <class FunctionOrCall> static void makePortable(FunctionOrCall &F) {
  F.setAttributes(
      keepPortable(F.getContext(), F.getAttributes(), F.arg_size()));
  if (F.getCallingConv() != CallingConv::Fast)
    F.setCallingConv(CallingConv::C);
}

static void dropDeviceAttributes(Module &M) {
  for (Function &F : M)
    if (!F.isIntrinsic())
      makePortable(F);
  for (CallInst *Call : collect<CallInst>(M))
    if (!isa<IntrinsicInst>(Call))
      makePortable(*Call);
}

static bool isDeviceSymbol(const GlobalValue &Value) {
  const StringRef Name = Value.getName();
  return !Name.starts_with("llvm.") && !Name.starts_with("__cudasan_cpu_") &&
         !Name.starts_with("__cudasan_nvvm_");
}

// Even local names change: one such as fmaf would catch the back end's calls.
static void separateSymbols(Module &M, bool IsRelocatable) {
  for (GlobalObject &Object : M.global_objects())
    Object.setComdat(nullptr);
  for (GlobalValue &Value : M.global_values()) {
    if (Value.isDeclaration()) {
      Value.setVisibility(GlobalValue::DefaultVisibility);
      Value.setDSOLocal(false);
    }
    if (!isDeviceSymbol(Value))
      continue;
    Value.setName(Value.getName() + DeviceSuffix);
    if (!IsRelocatable && !Value.isDeclaration())
      Value.setLinkage(GlobalValue::InternalLinkage);
    // As with a device link, each program or library keeps its own.
    if (!Value.hasLocalLinkage() && !Value.hasExternalWeakLinkage())
      Value.setVisibility(GlobalValue::HiddenVisibility);
  }
}

static void linkLibrary(Module &M, std::unique_ptr<Module> Library) {
  constexpr unsigned LargestInlined = 100;
  cantFail(Library->materializeMetadata());
  Library->setTargetTriple(M.getTargetTriple());
  while (!Library->named_metadata_empty())
    Library->eraseNamedMetadata(&*Library->named_metadata_begin());
  const auto Adopt = [](Module &Linked, const StringSet<> &Names) {
    for (const StringRef Name : Names.keys()) {
      auto *Object = dyn_cast_or_null<GlobalObject>(Linked.getNamedValue(Name));
      if (!Object || Object->isDeclaration())
        continue;
      Object->setLinkage(GlobalValue::InternalLinkage);
      Object->setComdat(nullptr);
      if (auto *F = dyn_cast<Function>(Object);
          F && !F->hasFnAttribute(Attribute::NoInline) &&
          F->getInstructionCount() <= LargestInlined)
        F->addFnAttr(Attribute::AlwaysInline);
    }
  };
  if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded, Adopt))
    reportFatalUsageError("cudasan: the program redefines a runtime symbol");
}

// The processor that the user compiles for, as with -march.
static AttrBuilder hostAttributes(const Module &Host) {
  AttrBuilder Attributes(Host.getContext());
  SmallVector<StringRef> Features;
  // Clang's own function, which no target attribute of the user's can change.
  if (const Function *Model = Host.getFunction("__cuda_module_ctor")) {
    for (const StringRef Name : {"target-cpu", "tune-cpu"})
      if (Model->hasFnAttribute(Name))
        Attributes.addAttribute(Model->getFnAttribute(Name));
    SplitString(Model->getFnAttribute("target-features").getValueAsString(),
                Features, ",");
  }
  // Without this feature, 128-bit atomics would need libatomic.
  if (Host.getTargetTriple().isX86())
    Features.push_back("+cx16");
  Attributes.addAttribute("target-features", join(Features, ","));
  // A large frame must not step over the guard page of a thread's stack.
  Attributes.addAttribute("probe-stack", "inline-asm");
  Attributes.addUWTableAttr(UWTableKind::Default);
  Attributes.addAttribute(Attribute::DisableSanitizerInstrumentation);
  return Attributes;
}

static void addHostAttributes(Module &M, const Module &Host) {
  const AttrBuilder Attributes = hostAttributes(Host);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.addFnAttrs(Attributes);
    if (F.hasOptNone())
      F.addFnAttr("frame-pointer", "all");
  }
  GlobalValue::SanitizerMetadata Unchecked;
  Unchecked.NoAddress = Unchecked.NoHWAddress = true;
  for (GlobalVariable &GV : M.globals())
    GV.setSanitizerMetadata(Unchecked);
}

void cudasan::retarget(Module &M, const Module &Host, bool IsRelocatable,
                       const Config &Cfg) {
  std::unique_ptr<Module> Library = cantFail(getLazyBitcodeModule(
      MemoryBufferRef(intrinsicsBitcode(), "cudasan"), M.getContext()));
  requireSameLayout(M, Host.getDataLayout());
  adoptTarget(M, Host);

  const SmallVector<GlobalVariable *> Variables = adoptVariables(M);
  const SharedLayout Shared = lowerSharedMemory(M, IsRelocatable);
  matchGpuArithmetic(M);
  adaptAccesses(M);
  lowerCalls(M, *Library, Cfg);
  const SmallVector<Function *> Entries =
      defineModuleTable(M, Variables, Shared, Cfg);
  if (Host.debug_compile_units().empty())
    StripDebugInfo(M);
  else
    adaptDebugInfo(M, Entries);

  dropDeviceAttributes(M);
  separateSymbols(M, IsRelocatable);
  linkLibrary(M, std::move(Library));
  defineBfloatRoutines(M);
  addHostAttributes(M, Host);
}
