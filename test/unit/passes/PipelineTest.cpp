// The passes as a library, with no Clang and no command line.

#include "passes/Pipeline.h"

#include "runtime/abi/Device.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"

#include <gtest/gtest.h>

using namespace llvm;

// GoogleTest brings in another namespace abi, which this one hides.
namespace cudasan {

constexpr char Gather[] = R"(
  target triple = "nvptx64-nvidia-cuda"
  define ptx_kernel void @gather(ptr %p) {
    %index = load i32, ptr %p
    %element = getelementptr i32, ptr %p, i32 %index
    store i32 0, ptr %element
    ret void
  }
)";

static std::unique_ptr<Module>
sanitized(LLVMContext &Context, const Config &Cfg, OptimizationLevel Level) {
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseAssemblyString(Gather, Problem, Context);
  sanitizeModule(*M, Cfg, nullptr, Level);
  EXPECT_FALSE(verifyModule(*M, &errs()));
  return M;
}

static bool kernelCalls(const Module &M, StringRef Name) {
  const Function *Callee = M.getFunction(Name);
  return Callee && !Callee->isDeclaration() &&
         any_of(Callee->users(), [](const User *Call) {
           return cast<Instruction>(Call)->getFunction()->getName() == "gather";
         });
}

TEST(Pipeline, OneCallAddsTheChecksAndTheRuntime) {
  for (const OptimizationLevel Level :
       {OptimizationLevel::O0, OptimizationLevel::O2}) {
    LLVMContext Context;
    EXPECT_TRUE(
        kernelCalls(*sanitized(Context, Config(), Level), abi::CheckName));
  }
}

TEST(Pipeline, EachCallHasItsOwnConfig) {
  LLVMContext Context;
  Config OnlyUninit;
  OnlyUninit.ChecksBounds = false;
  OnlyUninit.ChecksUninit = true;
  const auto First = sanitized(Context, OnlyUninit, OptimizationLevel::O2);
  const auto Second = sanitized(Context, Config(), OptimizationLevel::O2);

  EXPECT_TRUE(kernelCalls(*First, abi::FollowLoadsName));
  EXPECT_FALSE(kernelCalls(*First, abi::CheckName));
  EXPECT_FALSE(kernelCalls(*Second, abi::FollowLoadsName));
  EXPECT_TRUE(kernelCalls(*Second, abi::CheckName));
}

} // namespace cudasan
