#include "passes/support/EmbeddedBitcode.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

#define EMBED(Name, Path)                                                      \
  asm(".pushsection .rodata\n.balign 16\n" #Name "Begin: .incbin \"" Path      \
      "\"\n" #Name "End:\n.popsection");                                       \
  extern "C" __attribute__((visibility("hidden"))) const char Name##Begin[],   \
      Name##End[];

EMBED(DeviceRuntime, CUDASAN_DEVICE_BITCODE)
EMBED(ThreadRuntime, CUDASAN_THREAD_BITCODE)
EMBED(HostShim, CUDASAN_SHIM_BITCODE)
EMBED(Intrinsics, CUDASAN_INTRINSICS_BITCODE)

StringRef cudasan::deviceRuntimeBitcode() {
  return {DeviceRuntimeBegin, size_t(DeviceRuntimeEnd - DeviceRuntimeBegin)};
}

StringRef cudasan::threadRuntimeBitcode() {
  return {ThreadRuntimeBegin, size_t(ThreadRuntimeEnd - ThreadRuntimeBegin)};
}

StringRef cudasan::hostShimBitcode() {
  return {HostShimBegin, size_t(HostShimEnd - HostShimBegin)};
}

StringRef cudasan::intrinsicsBitcode() {
  return {IntrinsicsBegin, size_t(IntrinsicsEnd - IntrinsicsBegin)};
}

StringSet<> cudasan::linkBitcode(Module &M, StringRef Bitcode) {
  return linkModule(
      M, cantFail(parseBitcodeFile(MemoryBufferRef(Bitcode, "cudasan"),
                                   M.getContext())));
}

StringSet<> cudasan::linkModule(Module &M, std::unique_ptr<Module> Runtime) {
  Runtime->setTargetTriple(M.getTargetTriple());
  Runtime->setDataLayout(M.getDataLayout());
  // Module flags such as nvvm-reflect-ftz would clash with the user's.
  while (!Runtime->named_metadata_empty())
    Runtime->eraseNamedMetadata(&*Runtime->named_metadata_begin());
  for (Function &F : *Runtime) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }

  StringSet<> Defined;
  for (const GlobalObject &Object : Runtime->global_objects())
    if (!Object.isDeclaration())
      Defined.insert(Object.getName());
  if (Linker::linkModules(M, std::move(Runtime)))
    reportFatalUsageError("cudasan: the program redefines a runtime symbol");
  return Defined;
}
