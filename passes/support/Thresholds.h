// The constants that trade one cost for another: speed, registers, or the time
// that ptxas takes. None decides what is reported. Facts of the hardware, and
// limits that only keep a search short, stay beside their code.
//
// "Needed by" names the kernels of benchmarks/kernels that are slower without
// the rule; docs/performance.md has the figures. "Benchmarks" names only those
// to which the rule applies, as -cudasan-stats shows. Time them after a change.

#ifndef CUDASAN_PASSES_SUPPORT_THRESHOLDS_H
#define CUDASAN_PASSES_SUPPORT_THRESHOLDS_H

#include <cstddef>
#include <cstdint>

namespace cudasan::threshold {

// nvcc's dialect
// --------------

// The cost, in LLVM's measure, to which a loop over a local array is unrolled.
// Needed by: HeCBench's geglu.
constexpr uint64_t MaxUnrolledOverLocal = 2000;

// Bounds checks
// -------------

// Each range of a group holds an address in registers from the group's branch
// on, and so does a range that joins an earlier group.
// Benchmarks: all merge checks; which reach these limits is not known.
constexpr size_t MaxRangesPerGroup = 16;
constexpr size_t MaxGroupsToLookBack = 4;

// The branch weight of a loop guard that holds, against 1. Guards fail more
// often than checks do: at the edges of a stencil, say.
// Benchmarks: argmax, cub-sort, the three gemms, histogram, nbody, softmax,
// spmv.
constexpr uint32_t LoopGuardOdds = 64;

// The instructions that one check's versions of loops may add to a function.
// ptxas takes more than linear time over a large kernel.
// Benchmarks: as above, but for gemm-shared; which reach the limit is not
// known.
constexpr size_t MaxVersionedInstructions = 2500;

// An indirect call with more likely targets passes no bounds.
// Benchmarks: none.
constexpr size_t MaxPromotedTargets = 8;

// A larger kernel gets no direct copy, which would take ptxas too long.
// Benchmarks: all have a copy; which reach the limit is not known.
constexpr unsigned MaxDirectCopyInstructions = 6000;

// Uninitialized reads
// -------------------

// A direct copy gets a fast body if that keeps at most this many tests for each
// that it drops. With no loop and only whole words in global memory, it must
// have this many instructions.
// Needed by: argmax, long-scan, nbody, quantized, rgb-blend, warp-scan.
constexpr size_t MaxTestedPerTrusted = 2;
constexpr unsigned MinFastBodyInstructions = 64;

// A direct copy's load loop is unrolled until this many words are in flight, as
// ptxas would unroll the plain loop, if its body has few enough instructions.
// The cold block needs the outcome of each comparison in each copy, and a
// thread has few predicate registers.
// Needed by: gemm-naive, layer-norm.
constexpr unsigned WordsInFlight = 16;
constexpr unsigned MaxUnrollCount = 8;
constexpr size_t MaxUnrolledBody = 80;
constexpr ptrdiff_t MaxUnrolledComparisons = 4;

// The instructions in a branch's arm whose loads are hoisted. Threads that
// would have skipped the arm then run them.
// Needed by: bit-reverse.
constexpr size_t MaxFlattenedArm = 12;

// Each guarded load or atomic that waits for its test holds an address and a
// predicate in registers.
// Benchmarks: not known.
constexpr ptrdiff_t MaxPendingLoads = 8;

// The loads that may move up past one run of stores. Each takes a register.
// Needed by: the compile time of ggml's fattn-vec.
constexpr size_t MaxClusteredLoads = 15;

// The branch weight against a match among a checkpoint's bytes, to 1.
// Needed by: histogram.
constexpr uint32_t ByteMatchOdds = 32;

// A larger taint is computed on the fast path, so that each formula stays
// small.
// Benchmarks: none.
constexpr unsigned MaxTaintTerms = 40;
constexpr unsigned MaxGateDepth = 12;

// A block with more floating-point phis gives them one word of flags. A minimum
// or a maximum loses its flags that way, so those have a higher limit.
// Needed by: gemm-register.
constexpr unsigned MaxSeparateAccumulators = 2;
constexpr unsigned MaxSeparateExtremes = 6;

// A loop gets a version for clear flags if this many of its instructions work
// on flags, and those are at least 1/N of all.
// Needed by: escape-time.
constexpr size_t MinFlagWork = 8;
constexpr size_t FlagWorkDivisor = 4;

// A local that takes more stores to poison is filled by a loop.
// Benchmarks: not known.
constexpr uint64_t MaxUnrolledFillStores = 16;

// Races and barriers
// ------------------

// The branch weight of a block that is not checked, against 1.
// Benchmarks: not known.
constexpr uint32_t UnsampledBlockOdds = 7;

// The same for an iteration that is not recorded.
// Benchmarks: the gemms, nbody and those of long-running blocks.
constexpr uint32_t SkippedIterationOdds = 64;

// A function with more accesses than the first records only some copies of each
// that is unrolled.
// Needed by: the compile time of cudaTensorCoreGemm, of NVIDIA's samples.
constexpr size_t MostRecordedAccesses = 1024;
constexpr size_t RecordedCopiesAtEachEnd = 32;

// Registers
// ---------

// A kernel that is not at full occupancy may take a further 1/N of its plain
// registers.
// Needed by: cub-sort.
constexpr unsigned SpareRegisterDivisor = 4;

// Under cuda-race a checked block calls the runtime at most accesses, and would
// spill at each.
// Needed by: gemm-shared, nbody, transpose.
constexpr unsigned SpareRegistersForRaces = 32;

// A kernel with this many instructions works out its launch's digest once, at
// its start, and not in each cold block.
// Needed by: the compile time of ggml's fattn-mma and mmq.
constexpr unsigned MinInstructionsForFrame = 1000;

// A function with this many calls of the slow path has them outlined.
// Needed by: the compile time of ggml's fattn-mma and mmq.
constexpr ptrdiff_t MinCallsToOutline = 48;

// A function that needs more saves gets none. Their number is that of its live
// values times that of its cold blocks, so they would outgrow the function.
// Benchmarks: cub-scan.
constexpr size_t MaxSaves = 1000;

// A kernel at full occupancy gets 8 more registers if an inner loop saves this
// many bytes. Predicates have a small register file of their own, so a higher
// cap does not help a loop that saves many of them.
// Needed by: bit-reverse, spmv.
constexpr uint64_t CrowdedLoopBytes = 76;
constexpr unsigned MaxCrowdedPredicates = 4;

// A cold block recomputes its addresses if it needs this many, each within this
// many instructions.
// Needed by: bit-reverse, gemm-naive, gemm-register.
constexpr size_t MinRecomputedAddresses = 3;
constexpr unsigned MaxRecomputedSteps = 12;

// The scale of the block frequencies that ptxas is given.
// Needed by: bit-reverse, cub-sort.
constexpr double EntryFrequency = 1000;
constexpr double MinFrequency = 1;
constexpr double MaxFrequency = 1e7;

// A function of the runtime with this many calls gets external linkage.
// Needed by: benchmarks/compile-time.
constexpr unsigned MinCallsToExport = 512;

} // namespace cudasan::threshold

#endif // CUDASAN_PASSES_SUPPORT_THRESHOLDS_H
