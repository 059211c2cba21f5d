// Which launches count as checked, and which kernels a fault is blamed on.

#include "runtime/host/tally/LaunchTally.h"

#include "runtime/host/tally/GraphKernels.h"
#include "runtime/host/tally/PendingLaunches.h"

#include <gmock/gmock.h>

using namespace cudasan;

TEST(LaunchTally, AFallbackIsKnownByItsKernelEvenInACheckedModule) {
  const ReportFilter Filter;
  LaunchTally Tally(Filter);
  const KernelInfo Ours = {{"ours", {}, /*StateAddress=*/1}};
  KernelInfo Linked = {{"linked", {}, /*StateAddress=*/1}};
  Linked.IsFromOtherCompiler = true;
  const KernelInfo LeftToNvcc = {{"left", {}}}, Prebuilt = {{"plain", {}}};
  Tally.noteFallback("linked");
  Tally.noteFallback("left");
  const auto CoverageOf = [&](const KernelInfo &Info) {
    return Tally.describe(&Info, /*TracksUninit=*/false).Covered;
  };
  EXPECT_EQ(CoverageOf(Ours), Coverage::Checked);
  EXPECT_EQ(CoverageOf(Linked), Coverage::Fallback);
  EXPECT_EQ(CoverageOf(LeftToNvcc), Coverage::Fallback);
  EXPECT_EQ(CoverageOf(Prebuilt), Coverage::Unchecked);
}

TEST(GraphKernels, AKernelInNoListingCountsOnlyWhereNodesAreHidden) {
  GraphKernels Graphs;
  char Kernel = 0, Handles[2] = {};
  const KernelRecord Body = {"body", Coverage::Checked, false, false};
  auto *const Plain = reinterpret_cast<cudaGraphExec_t>(&Handles[0]);
  auto *const Conditional = reinterpret_cast<cudaGraphExec_t>(&Handles[1]);
  Graphs.addKernel(&Kernel, Body);
  Graphs.define(Plain, {});
  Graphs.define(Conditional, {{}, /*HasHiddenNodes=*/true});
  EXPECT_EQ(Graphs.kernelsOf(Plain), KernelCounts());
  EXPECT_EQ(Graphs.kernelsOf(Conditional), KernelCounts({{&Body, 1}}));
}

TEST(GraphKernels, ANodeStaysDisabledThroughAnUpdate) {
  GraphKernels Graphs;
  char Kept = 0, Old = 0, New = 0, Handles[5] = {};
  const KernelRecord Records[3] = {};
  Graphs.addKernel(&Kept, Records[0]);
  Graphs.addKernel(&Old, Records[1]);
  Graphs.addKernel(&New, Records[2]);
  const auto Node = [&](int I) {
    return reinterpret_cast<cudaGraphNode_t>(&Handles[I]);
  };
  auto *const Exec = reinterpret_cast<cudaGraphExec_t>(&Handles[4]);
  Graphs.define(Exec, {{{Node(0), &Kept}, {Node(1), &Old}}});
  Graphs.setEnabled(Exec, Node(0), false);
  Graphs.update(Exec, {{{Node(2), &New}, {Node(3), &Kept}}});
  EXPECT_EQ(Graphs.kernelsOf(Exec), KernelCounts({{&Records[2], 1}}));
  Graphs.setEnabled(Exec, Node(0), true);
  Graphs.setEnabled(Exec, Node(1), false);
  EXPECT_EQ(Graphs.kernelsOf(Exec), KernelCounts({{&Records[0], 1}}));
}

TEST(PendingLaunches, AFaultIsBlamedOnItsOwnContextAndOnUncheckedKernelsFirst) {
  const KernelRecord Kernels[] = {{"done", Coverage::Checked, false, false},
                                  {"plain", Coverage::Unchecked, false, false},
                                  {"older", Coverage::Checked, false, false},
                                  {"newer", Coverage::Checked, false, false}};
  const KernelRecord Other = {"other", Coverage::Checked, false, false};
  PendingLaunches Pending;
  for (const KernelRecord &Each : Kernels)
    Pending.add({{&Each, 1}}, nullptr, /*Context=*/1, {});
  Pending.add({{&Other, 1}}, nullptr, /*Context=*/2, {});
  Pending.finish(/*Context=*/1, /*Number=*/1);
  std::vector<std::string> Names;
  for (const PendingLaunch &Each : Pending.takeSuspects(1))
    Names.push_back(Each.Kernel->Symbol);
  EXPECT_THAT(Names, testing::ElementsAre("plain", "newer", "older"));
  EXPECT_FALSE(Pending.isEmpty());
}

TEST(KernelPattern, TakesNamesOfAnyLength) {
  KernelPattern Pattern;
  ASSERT_EQ(Pattern.compile("^gemm.*f(16|32)$"), std::nullopt);
  const std::string Long = "gemm" + std::string(200000, 'x');
  EXPECT_TRUE(Pattern.matches(Long + "f16"));
  EXPECT_FALSE(Pattern.matches(Long + "f64"));
}

TEST(KernelPattern, TakesPatternsUpToItsLimits) {
  KernelPattern Pattern;
  const std::string Name(14000, 'a');
  ASSERT_EQ(
      Pattern.compile(std::string(1000, '(') + Name + std::string(1000, ')')),
      std::nullopt);
  EXPECT_FALSE(Pattern.matches("aaa"));
}

TEST(KernelPattern, HasAnchorsAndLookahead) {
  KernelPattern Pattern;
  ASSERT_EQ(Pattern.compile("^(?!.*slow).*\\bscan|^fill$"), std::nullopt);
  for (const char *Name : {"scan", "ns::scan<int>", "fill"})
    EXPECT_TRUE(Pattern.matches(Name)) << Name;
  for (const char *Name : {"slow::scan", "rescan", "refill", "fill2"})
    EXPECT_FALSE(Pattern.matches(Name)) << Name;
}

TEST(KernelPattern, RefusesWhatItCannotTake) {
  for (const std::string &Text :
       {std::string("a)(b"), std::string("(a)\\1"), std::string(16384, '('),
        std::string(20000, 'a')})
    EXPECT_NE(KernelPattern().compile(Text), std::nullopt) << Text.size();
}
