// A cudasan tool that ranks source lines by uncoalesced accesses and by bank
// conflicts:
//
//   cudasan-clang++ -O2 -fcudasan-tool=hotspots.cu app.cu && ./a.out
//
// A request is one access by one warp. In global memory it takes a transaction
// for each 32-byte sector that it touches. In shared memory it takes as many as
// the most words that it asks of one bank. The excess is what it would save if
// its addresses were side by side.

#include <cudasan/tool.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <tuple>
#include <vector>

using namespace cudasan::tool;

struct Tally {
  unsigned long long Requests, Transactions, Excess;
};

struct Slot {
  unsigned long long Where;
  Tally Global, Shared;
};

constexpr unsigned SlotCount = 1 << 14;

struct cudasan_state {
  Slot Slots[SlotCount];
  unsigned long long Uncounted;
};

static __device__ Slot *slotOf(const Site *Where) {
  const auto Key = reinterpret_cast<unsigned long long>(Where);
  for (unsigned Probe = 0; Probe < SlotCount; ++Probe) {
    Slot &S = state().Slots[(Key / sizeof(Site) + Probe) % SlotCount];
    if (const auto Owner = atomicCAS(&S.Where, 0, Key);
        Owner == 0 || Owner == Key)
      return &S;
  }
  return nullptr;
}

static __device__ bool isFirstOf(unsigned Lanes) {
  const unsigned Thread =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return __ffs(int(Lanes)) - 1 == int(Thread % 32);
}

// One lane for each distinct value.
static __device__ unsigned distinct(unsigned Lanes, size_t Value) {
  return __ballot_sync(Lanes, isFirstOf(__match_any_sync(Lanes, Value)));
}

static __device__ unsigned busiestBank(unsigned Lanes, size_t Address,
                                       unsigned Width) {
  const unsigned Words = distinct(Lanes, Address / Width);
  const unsigned InBank =
      __popc(Words & __match_any_sync(Lanes, Address % 128 / Width));
  unsigned Most = 1;
  while (__any_sync(Lanes, InBank > Most))
    ++Most;
  return Most;
}

__device__ void cudasan_on_access(const Access &A) {
  if (A.In == Space::Constant)
    return;
  const bool IsShared = A.In == Space::Shared;
  const auto Address = reinterpret_cast<size_t>(A.Address);
  // Lanes from two places in the source can meet in this function.
  const unsigned Lanes = __match_any_sync(
      __activemask(), reinterpret_cast<size_t>(A.Where) + IsShared);
  // The widest instruction moves 16 bytes, and a longer copy is judged by its
  // first.
  const unsigned Size =
      __shfl_sync(Lanes, min(A.Size, size_t(16)), __ffs(int(Lanes)) - 1);
  const unsigned Unit = IsShared ? 128 : 32;
  const unsigned Ideal =
      (__popc(distinct(Lanes, Address)) * Size + Unit - 1) / Unit;
  const unsigned Taken = IsShared ? busiestBank(Lanes, Address, max(Size, 4U))
                                  : __popc(distinct(Lanes, Address / Unit));
  if (!isFirstOf(Lanes))
    return;
  Slot *S = slotOf(A.Where);
  if (!S) {
    atomicAdd(&state().Uncounted, 1);
    return;
  }
  Tally &T = IsShared ? S->Shared : S->Global;
  atomicAdd(&T.Requests, 1);
  atomicAdd(&T.Transactions, Taken);
  atomicAdd(&T.Excess, Taken - min(Ideal, Taken));
}

static void rank(const char *Title, Tally Slot::*Which,
                 const cudasan_state &All, const Device &D) {
  std::map<std::pair<std::string, unsigned>, Tally> ByLine;
  for (const Slot &S : All.Slots)
    if (const Tally &Own = S.*Which; Own.Requests) {
      const Place At = D.find(reinterpret_cast<const Site *>(S.Where));
      Tally &Sum = ByLine[{At.File, At.Line}];
      Sum.Requests += Own.Requests;
      Sum.Transactions += Own.Transactions;
      Sum.Excess += Own.Excess;
    }
  std::vector<std::pair<std::pair<std::string, unsigned>, Tally>> Lines(
      ByLine.begin(), ByLine.end());
  std::sort(Lines.begin(), Lines.end(), [](const auto &A, const auto &B) {
    return std::tie(B.second.Excess, A.first) <
           std::tie(A.second.Excess, B.first);
  });
  printf("%s\n%12s %12s %12s  line\n", Title, "excess", "transactions",
         "requests");
  for (const auto &[Line, T] : Lines)
    printf("%12llu %12llu %12llu  %s:%u\n", T.Excess, T.Transactions,
           T.Requests, Line.first.c_str(), Line.second);
}

void cudasan_on_device_end(const cudasan_state &All, const Device &D) {
  rank("Uncoalesced global accesses", &Slot::Global, All, D);
  rank("Shared-memory bank conflicts", &Slot::Shared, All, D);
  if (All.Uncounted)
    printf("%llu requests found no free slot\n", All.Uncounted);
}
