// What command lines are taken to ask for, and which are refused.

#include "driver/clang/Request.h"

#include "gmock/gmock.h"

using namespace cudasan::driver;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

static Request parse(llvm::StringRef Text, llvm::StringRef Extra = "") {
  llvm::Expected<Request> R = parseRequest(splitWords(Text), Extra);
  if (R)
    return *R;
  ADD_FAILURE() << Text.str() << ": " << toString(R.takeError());
  return {};
}

static std::string error(llvm::StringRef Text, llvm::StringRef Extra = "") {
  return toString(parseRequest(splitWords(Text), Extra).takeError());
}

TEST(Request, ListsApplyFromLeftToRight) {
  auto Sanitizes = [](const std::string &Flags) {
    return parse(Flags + " a.cu").Sanitizes;
  };
  EXPECT_TRUE(Sanitizes("-fsanitize=cuda-bounds"));
  EXPECT_TRUE(Sanitizes("-fno-sanitize=all -fsanitize=cuda-address"));
  EXPECT_TRUE(Sanitizes("-fsanitize=cuda-address -fno-sanitize=cuda-uninit"));
  EXPECT_TRUE(Sanitizes("-fsanitize=cuda-address -fno-sanitize=address"));
  EXPECT_TRUE(
      Sanitizes("-fsanitize=cuda-address -Xarch_host -fno-sanitize=all"));
  EXPECT_TRUE(Sanitizes("-Xarch_device -fsanitize=cuda-address"));
  EXPECT_FALSE(Sanitizes("-fsanitize=address"));
  EXPECT_FALSE(Sanitizes("-fsanitize=cuda-address -fno-sanitize=all"));
  EXPECT_FALSE(Sanitizes("-fsanitize=cuda-bounds -fno-sanitize=cuda-address"));
}

TEST(Request, AFileThatOptsOutIsStillACudaBuild) {
  EXPECT_TRUE(parse("-fno-sanitize=cuda-address a.cu").BuildsCuda);
  EXPECT_TRUE(parse("-fcudasan-device=gpu a.cu").BuildsCuda);
  EXPECT_FALSE(parse("-fno-sanitize=all a.cu").BuildsCuda);
}

TEST(Request, HostSanitizersGoOnToClangInPlace) {
  EXPECT_THAT(parse("-O1 '-fsanitize=address, cuda-address ,undefined,' a.cu "
                    "-fno-sanitize=vptr,cuda-uninit "
                    "-fno-sanitize-recover=cuda-bounds")
                  .ClangArguments,
              ElementsAre("-O1", "-fsanitize=address,undefined", "a.cu",
                          "-fno-sanitize=vptr"));
}

TEST(Request, ClangsOwnSanitizersAreNotTakenForTypos) {
  std::string Flag = "-fsanitize=address,hwaddress,kernel-address,thread,"
                     "bounds,local-bounds,array-bounds,leak,realtime";
  EXPECT_THAT(parse(Flag).ClangArguments, ElementsAre(Flag));
}

TEST(Request, TheThreadGroupHasTwoChecks) {
  const Request Both = parse("-fsanitize=cuda-thread a.cu");
  EXPECT_EQ(Both.Races, CheckMode::Halts);
  EXPECT_TRUE(Both.ChecksSync);
  EXPECT_EQ(Both.Bounds, CheckMode::Off);
  EXPECT_FALSE(
      parse("-fsanitize=cuda-thread -fno-sanitize=cuda-sync a.cu").ChecksSync);
  EXPECT_EQ(parse("-fsanitize=cuda-address a.cu").Races, CheckMode::Off);
}

TEST(Request, AMisspeltNameGetsTheNearest) {
  for (std::string Name : {"cuda-adress", "CUDA-Address", "cdua-address",
                           "cuda_address", "cudaaddress"})
    EXPECT_THAT(error("-fsanitize=" + Name),
                HasSubstr("'" + Name + "'; did you mean 'cuda-address'?"));
  EXPECT_THAT(error("-fno-sanitize=cuda-bound"), HasSubstr("'cuda-bounds'?"));
}

TEST(Request, ASpaceInAListIsNamed) {
  for (const char *Text :
       {"-fsanitize=address, cuda-address", "-fsanitize= cuda-address",
        "-fsanitize=cuda-address, undefined", "-fsanitize=leak ,cuda-address"})
    EXPECT_THAT(error(Text), HasSubstr("remove the space")) << Text;
  EXPECT_TRUE(parse("-fsanitize=cuda-address, cuda.cu").Sanitizes);
}

TEST(Request, ClangGetsAnIgnorelistOnlyForAHostSanitizer) {
  const std::string List = "-fsanitize-ignorelist=/dev/null";
  const std::string Flags = "a.cu " + List + " -fsanitize=cuda-address";
  EXPECT_THAT(parse(Flags).Ignorelists, ElementsAre("/dev/null"));
  EXPECT_THAT(parse(Flags).ClangArguments, Not(Contains(List)));
  EXPECT_THAT(parse(Flags + ",leak").ClangArguments, Contains(List));
}

TEST(Request, ExtraFlagsComeLast) {
  EXPECT_THAT(parse("-O1 a.cu", "-O2").ClangArguments,
              ElementsAre("-O1", "a.cu", "-O2"));
  EXPECT_FALSE(
      parse("-fsanitize=cuda-address a.cu", "-fno-sanitize=all").Sanitizes);
  EXPECT_THAT(error("a.cu", "-fsanitize=cuda"), HasSubstr("in CUDASAN_FLAGS"));
}

TEST(Request, AnAddedWordIsNeverTakenForAMissingValue) {
  EXPECT_THAT(error("a.cu -o", "-O2"), HasSubstr("'-o' is missing"));
}

TEST(Request, InternalCommandsAreLeftAlone) {
  EXPECT_THAT(parse("-cc1 -o", "-fsanitize=cuda-address").ClangArguments,
              ElementsAre("-cc1", "-o"));
}

TEST(Request, TheLanguageComesFromXOrTheExtension) {
  EXPECT_TRUE(parse("a.cu").HasCudaSource);
  EXPECT_TRUE(parse("-x cuda -").HasCudaSource);
  EXPECT_FALSE(parse("a.cpp -x cuda").HasCudaSource);
  EXPECT_FALSE(parse("-x c++ a.cu").HasCudaSource);
  EXPECT_TRUE(parse("a.cpp").HasSource);
  EXPECT_FALSE(parse("-x cuda -x none a.o b.s libc.so.6").HasSource);
}

TEST(Request, OnlySomeCommandsLink) {
  for (const char *Text : {"a.cu", "a.o", "-MD a.cu", "-lmain", "-Wl,a.o"})
    EXPECT_TRUE(parse(Text).Links) << Text;
  for (const char *Text :
       {"-c a.cu", "-E a.cu", "-S a.cu", "-MM a.cu", "-fsyntax-only a.cu",
        "--cuda-device-only a.cu", "-r a.o", "a.hpp", "-v", "-Wl,--version"})
    EXPECT_FALSE(parse(Text).Links) << Text;
}

TEST(Request, TheLastDeviceWins) {
  EXPECT_TRUE(
      parse("-fcudasan-device=gpu a.cu", "-fcudasan-device=cpu").UsesCpuDevice);
  EXPECT_FALSE(
      parse("-fcudasan-device=cpu -fcudasan-device=gpu a.cu").UsesCpuDevice);
}

TEST(Request, TheCpuDeviceRefusesWhatNeedsAGpu) {
  for (const char *Word : {"-lcufft_static", "/x/libcublas.so.13",
                           "--cuda-device-only", "-static"})
    EXPECT_THAT(error("-fcudasan-device=cpu a.cu", Word),
                HasSubstr("'" + std::string(Word) + "' cannot be used"));
  EXPECT_THAT(
      parse("-fcudasan-device=cpu a.o -lcuda -lcudamine").ClangArguments,
      ElementsAre("a.o", "-lcudamine"));
  EXPECT_TRUE(parse("-fcudasan-device=cpu -c a.cu -lcublas").UsesCpuDevice);
}
