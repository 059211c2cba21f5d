// The words that the wrapper adds, given a made-up installation.

#include "driver/clang/Plan.h"

#include "llvm/ADT/StringExtras.h"
#include "gmock/gmock.h"

using namespace cudasan::driver;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

static std::string plan(const std::string &Text,
                        const char *Clang = "/llvm/clang++") {
  Toolchain T;
  T.Clang = Clang;
  T.ResourceDir = "/llvm/22";
  T.Cuda = {"/cuda",           "/cuda-13.0",     "/cuda/bin", "/cuda/lib64",
            "/cuda/bin/ptxas", "/cuda/bin/nvcc", {13000}};
  T.Install = layoutAt("/san");
  Request R = llvm::cantFail(parseRequest(splitWords(Text)));
  return llvm::join(planCommand(R, T), " ");
}

static std::string checked(const std::string &Text) {
  return plan("-fsanitize=cuda-address " + Text);
}

static auto lacks(const char *Text) { return Not(HasSubstr(Text)); }

TEST(Plan, APlainCommandIsUnchanged) {
  EXPECT_EQ(plan("-fsanitize=address a.cu -o a"),
            "/llvm/clang++ -fsanitize=address a.cu -o a");
  EXPECT_EQ(checked("--version"), "/llvm/clang++ --version");
}

TEST(Plan, ClangUnderItsCNameIsToldToBeClangxx) {
  EXPECT_EQ(plan("a.o", "/c++/clang-22"),
            "/c++/clang-22 --driver-mode=g++ a.o");
  EXPECT_EQ(plan("-cc1", "/clang-22"), "/clang-22 -cc1");
}

TEST(Plan, OptingOutKeepsTheCudaBuildAndDropsTheChecks) {
  EXPECT_THAT(checked("-fno-sanitize=all a.cu"),
              AllOf(HasSubstr("--offload-arch=sm_75"),
                    HasSubstr("-l:libcudart.so.13"),
                    HasSubstr("-isystem /san/include"), lacks("/san/lib"),
                    lacks("UNINIT"), lacks("--wrap"), lacks("-gline")));
}

TEST(Plan, ThePluginIsOnlyForSources) {
  EXPECT_THAT(checked("-c a.cpp"),
              AllOf(HasSubstr("-fpass-plugin=/san/lib/cudasan-llvm"),
                    lacks("-Xarch_device"), lacks("--offload-arch")));
  EXPECT_THAT(checked("a.o b.s"),
              AllOf(lacks("-fpass-plugin"), lacks("-mllvm")));
}

TEST(Plan, ThePluginLearnsWhichChecksAreOn) {
  EXPECT_THAT(checked("a.cu"),
              AllOf(HasSubstr("-cudasan-uninit=true"),
                    HasSubstr("-D__CUDASAN_UNINIT__"), lacks("-cudasan-bounds"),
                    lacks("recover"), lacks("-cudasan-rdc")));
  EXPECT_THAT(plan("-fsanitize=cuda-uninit a.cu"),
              HasSubstr("-cudasan-bounds=false"));
  EXPECT_THAT(plan("-fsanitize=cuda-bounds a.cu"),
              AllOf(lacks("uninit"), lacks("UNINIT")));
  EXPECT_THAT(checked("-fgpu-rdc -fcudasan-device=cpu a.cu"),
              HasSubstr("-cudasan-rdc=true"));
}

TEST(Plan, EachCheckRecoversOnItsOwn) {
  EXPECT_THAT(checked("-fsanitize-recover=cuda-uninit a.cu"),
              AllOf(HasSubstr("recover-uninit=true"), lacks("recover=true")));
  EXPECT_THAT(
      checked("-fsanitize-recover=all -fno-sanitize-recover=cuda-uninit a.cu"),
      AllOf(HasSubstr("recover=true"), lacks("recover-uninit")));
  EXPECT_THAT(
      plan("-fsanitize=cuda-uninit -fsanitize-recover=cuda-address a.cu"),
      AllOf(HasSubstr("recover-uninit=true"), lacks("recover=true")));
}

TEST(Plan, ThePluginLearnsHowPtxasWillRun) {
  EXPECT_THAT(checked("a.cu"), HasSubstr("-cudasan-ptxas=/cuda/bin/ptxas"));
  EXPECT_THAT(checked("a.cu --ptxas-path=/p -Xcuda-ptxas -O1 -Xcuda-ptxas -v"),
              ContainsRegex("-cudasan-ptxas=/p .*-cudasan-ptxas-arg=-O1 "
                            ".*-cudasan-ptxas-arg=-v"));
}

TEST(Plan, NoCompilerOfThePtxClonesTheRuntime) {
  for (const char *Checks : {"cuda-address", "cuda-race", "cuda-sync"})
    EXPECT_THAT(plan(std::string("a.cu -fsanitize=") + Checks),
                AllOf(HasSubstr("-Xcuda-ptxas -cloning=no"),
                      HasSubstr("-Xcuda-fatbinary --cmdline=-cloning=no")));
}

TEST(Plan, SystemDirectoriesCoverBothNamesOfTheToolkit) {
  EXPECT_THAT(checked("a.cu"),
              ContainsRegex("system-dir=/cuda .*system-dir=/cuda-13.0 "
                            ".*system-dir=/llvm/22 .*system-dir=/usr/include "
                            ".*system-dir=/san/include"));
  EXPECT_THAT(checked("a.cu -resource-dir /r"), HasSubstr("system-dir=/r "));
}

TEST(Plan, RelocatableCodeIsCappedUnlessTheUserChose) {
  EXPECT_THAT(checked("-c -fgpu-rdc a.cu"),
              AllOf(HasSubstr("-Xcuda-ptxas -maxrregcount=64"),
                    HasSubstr("-cudasan-ptxas-arg=-c"),
                    lacks("-cudasan-ptxas-arg=-maxrregcount")));
  EXPECT_THAT(checked("-c -fgpu-rdc -Xcuda-ptxas --maxrregcount=96 a.cu"),
              lacks("maxrregcount=64"));
  EXPECT_THAT(checked("-c -fgpu-rdc -fno-gpu-rdc a.cu"),
              AllOf(lacks("maxrregcount"), lacks("-cudasan-ptxas-arg")));
}

TEST(Plan, TheDefaultArchitectureRunsOnNewerGpus) {
  EXPECT_THAT(checked("a.cu"),
              AllOf(HasSubstr("--offload-arch=sm_75"),
                    HasSubstr("--cuda-include-ptx=all"), lacks("sm_90")));
  EXPECT_THAT(checked("-c -fgpu-rdc a.cu"),
              HasSubstr("--offload-arch=sm_80,sm_90,sm_100,sm_120"));
  EXPECT_THAT(checked("-S --cuda-device-only -fgpu-rdc a.cu"), lacks("sm_90"));
  EXPECT_THAT(checked("-fgpu-rdc --cuda-gpu-arch=sm_80 a.cu"),
              AllOf(lacks("sm_75"), lacks("sm_90")));
}

TEST(Plan, AsksForThePtxVersionOfCuda13) {
  EXPECT_THAT(checked("--offload-arch=sm_90 a.cu"), HasSubstr("+ptx90"));
}

TEST(Plan, CudartFollowsTheInputsAndIsNotWrapped) {
  EXPECT_THAT(
      checked("a.o -lcublas"),
      AllOf(ContainsRegex(
                "a.o -lcublas .*libcudasan_start.a .*-l:libcudart.so.13 -ldl"),
            lacks("--wrap=cuda"), lacks("-lcudasan")));
}

TEST(Plan, StaticCudartIsNotMixedWithTheSharedOne) {
  for (const char *Words :
       {"a.o -l cudart_static", "a.o /x/libcudart_static.a"})
    EXPECT_THAT(checked(Words),
                AllOf(HasSubstr("cudart_static"), lacks("libcudart.so")));
}

TEST(Plan, TheOldOffloadDriverGetsNoDeviceLink) {
  EXPECT_THAT(checked("a.o"), HasSubstr("--offload-link"));
  EXPECT_THAT(checked("a.o"), HasSubstr("-Xoffload-linker --cuda-path="));
  EXPECT_THAT(checked("a.o --no-offload-new-driver"), lacks("--offload-link"));
}

static std::string onCpu(const std::string &Text) {
  return checked(Text + " -fcudasan-device=cpu");
}

TEST(Plan, TheCpuDeviceGetsOneArchitecture) {
  EXPECT_THAT(onCpu("-fgpu-rdc a.cu"),
              AllOf(HasSubstr("--offload-arch=sm_90 "), lacks("sm_75")));
  EXPECT_THAT(onCpu("--offload-arch=sm_75 --cuda-gpu-arch=sm_90,sm_86 a.cu"),
              AllOf(HasSubstr("--offload-arch=sm_86 "), lacks("sm_75"),
                    lacks("sm_90")));
  EXPECT_THAT(onCpu("--offload-arch=sm_100 a.cu"),
              AllOf(HasSubstr("--offload-arch=sm_90 "), lacks("sm_100")));
  EXPECT_THAT(onCpu("--offload-arch=native a.cu"), lacks("native"));
}

TEST(Plan, TheCpuDeviceReplacesEverySpellingOfCudart) {
  EXPECT_THAT(onCpu("a.o -lcudart -l cudart_static -l:libcudart.so.13 "
                    "/x/libcudart_static.a -Xlinker -lcudadevrt "
                    "-Wl,-lm,-lcudart,-lz"),
              AllOf(ContainsRegex("a.o -Wl,-lm,-lz .*libcudasan_start.a "
                                  ".*-lcudasan_cpu"),
                    lacks("cudart"), lacks("cudadevrt"),
                    lacks("--offload-link")));
}

TEST(Plan, TheCpuDeviceNeedsNoSanitizer) {
  EXPECT_THAT(plan("-fcudasan-device=cpu a.cu"),
              AllOf(HasSubstr("-cudasan-sanitize=false"),
                    HasSubstr("-lcudasan_cpu"), lacks("--wrap")));
  EXPECT_THAT(plan("-fcudasan-device=cpu -c a.cpp"), lacks("-fpass-plugin"));
}
