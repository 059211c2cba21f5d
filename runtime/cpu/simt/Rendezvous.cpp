// The rules of PTX for sm_70 and later. Lanes meet in a warp operation if their
// masks agree, wherever they are in the code. A barrier counts warps, and a
// warp arrives once all its lanes that have not exited are there.

#include "runtime/cpu/simt/Rendezvous.h"

#include "runtime/cpu/simt/Messages.h"

#include <algorithm>
#include <cstdio>
#include <functional>

namespace cudasan::cpu::simt {

using abi::WarpSize;

// Lanes that are converging give up on those that have stopped this often
// without joining them: those may be spinning on what the former do next.
constexpr uint32_t ConvergencePatience = 1024;

static uint32_t lowBits(uint32_t Count) {
  return Count >= 32 ? ~0U : (1U << Count) - 1;
}

template <class Visitor> static void forEachBit(uint32_t Bits, Visitor Visit) {
  for (; Bits; Bits &= Bits - 1)
    Visit(uint32_t(__builtin_ctz(Bits)));
}

void Rendezvous::reset(uint32_t ThreadCount) {
  WarpCount = (ThreadCount + WarpSize - 1) / WarpSize;
  LiveWarps = lowBits(WarpCount);
  for (uint32_t I = 0; I < WarpCount; ++I)
    Warps[I] = {I, lowBits(ThreadCount - I * WarpSize), 0, 0, 0, 0, 0};
  // The last block may have left arrivals behind, or been cut short.
  forEachBit(OpenBarriers, [&](uint32_t Id) { complete(Barriers[Id]); });
  Released.clear();
}

void Rendezvous::release(Warp &W, uint32_t Lanes) {
  W.Waiting &= ~Lanes;
  forEachBit(Lanes,
             [&](uint32_t Lane) { Released.push(W.Index * WarpSize + Lane); });
}

void Rendezvous::exchange(uint32_t Rank, uint32_t Mask, uint64_t Value,
                          const char *Site) {
  Warp &W = warpOf(Rank);
  Thread &T = Threads[Rank];
  // The result for a lane outside its own mask is undefined; nobody waits for
  // it, so it takes part alone.
  T.Mask = Mask & laneBit(Rank) ? Mask : laneBit(Rank);
  T.Value = Value;
  T.Site = Site;
  W.Waiting |= laneBit(Rank);
  W.Exchanging |= laneBit(Rank);
  tryExchange(W, T.Mask);
  settle(W);
}

void Rendezvous::tryExchange(Warp &W, uint32_t Mask) {
  const uint32_t Group = Mask & W.Live;
  if (Group & ~W.Exchanging)
    return;
  uint32_t Disagreement = 0;
  forEachBit(Group, [&](uint32_t Lane) {
    Disagreement |= (threadOf(W, Lane).Mask & W.Live) ^ Group;
  });
  if (Disagreement)
    return;

  ExchangeBuffers &B = Buffers[W.Index];
  for (uint32_t &Readers : B.Readers)
    Readers &= ~Group;
  auto *Unread = std::find(B.Readers.begin(), B.Readers.end(), 0U);
  *Unread = Group;
  abi::WarpValues &Result = B.Values[Unread - B.Readers.begin()];
  if (Group != ~0U)
    Result = {};
  Result.Mask = Group;
  forEachBit(Group, [&](uint32_t Lane) {
    Thread &T = threadOf(W, Lane);
    Result.Values[Lane] = T.Value;
    T.Exchanged = &Result;
  });
  W.Exchanging &= ~Group;
  release(W, Group);
}

void Rendezvous::converge(uint32_t Rank, const char *Site) {
  Warp &W = warpOf(Rank);
  Threads[Rank].Site = Site;
  W.Waiting |= laneBit(Rank);
  W.Converging |= laneBit(Rank);
  settle(W);
}

// Sites are laid out in the order of the code, so the lanes at the first one
// are the likeliest to catch up with the others, as they would on a GPU.
void Rendezvous::releaseFirstSite(Warp &W) {
  const char *First = threadOf(W, __builtin_ctz(W.Converging)).Site;
  forEachBit(W.Converging, [&](uint32_t Lane) {
    First = std::min(First, threadOf(W, Lane).Site, std::less<>());
  });
  uint32_t Group = 0;
  forEachBit(W.Converging, [&](uint32_t Lane) {
    Group |= uint32_t(threadOf(W, Lane).Site == First) << Lane;
  });
  forEachBit(Group, [&](uint32_t Lane) { threadOf(W, Lane).Mask = Group; });
  W.Converging &= ~Group;
  release(W, Group);
}

// Called whenever a lane stops running.
void Rendezvous::settle(Warp &W) {
  if (!W.Converging)
    return;
  if (++W.Impatience > ConvergencePatience) {
    while (W.Converging)
      releaseFirstSite(W);
  } else if (W.Waiting == W.Live) {
    releaseFirstSite(W);
  }
  if (!W.Converging)
    W.Impatience = 0;
}

void Rendezvous::arrive(uint32_t Rank, uint32_t Id, uint32_t ThreadCount,
                        bool Predicate, bool Waits, const char *Site) {
  Warp &W = warpOf(Rank);
  Thread &T = Threads[Rank];
  T.Site = Site;
  T.BarrierId = Id;
  T.BarrierThreads = ThreadCount;
  T.Predicate = Predicate;
  T.WaitsForBarrier = Waits;
  W.Waiting |= laneBit(Rank);
  W.Arriving |= laneBit(Rank);
  tryArrive(W);
  settle(W);
}

void Rendezvous::tryArrive(Warp &W) {
  if (W.Arriving != W.Live)
    return;
  const Thread &First = threadOf(W, __builtin_ctz(W.Live));
  bool Agree = true;
  forEachBit(W.Live, [&](uint32_t Lane) {
    Agree &= threadOf(W, Lane).BarrierId == First.BarrierId;
  });
  if (!Agree)
    return;

  Barrier &B = Barriers[First.BarrierId];
  OpenBarriers |= 1U << First.BarrierId;
  B.ExpectedWarps = (First.BarrierThreads + WarpSize - 1) / WarpSize;
  ++B.ArrivedWarps;
  B.Present |= 1U << W.Index;
  W.Arriving = 0;
  forEachBit(W.Live, [&](uint32_t Lane) {
    const Thread &T = threadOf(W, Lane);
    ++B.Result.Arrived;
    B.Result.TruePredicates += T.Predicate;
    if (T.WaitsForBarrier)
      B.Waiters.push(W.Index * WarpSize + Lane);
    else
      release(W, 1U << Lane);
  });
  tryComplete(B);
}

void Rendezvous::tryComplete(Barrier &B) {
  if (B.ExpectedWarps ? B.ArrivedWarps >= B.ExpectedWarps
                      : !(LiveWarps & ~B.Present))
    complete(B);
}

void Rendezvous::complete(Barrier &B) {
  while (!B.Waiters.empty()) {
    const uint32_t Rank = B.Waiters.pop();
    Threads[Rank].AtBarrier = B.Result;
    warpOf(Rank).Waiting &= ~laneBit(Rank);
    Released.push(Rank);
  }
  B.ArrivedWarps = B.Present = 0;
  B.Result = {};
  OpenBarriers &= ~(1U << (&B - Barriers.data()));
}

void Rendezvous::afterExit(Warp &W) {
  if (!W.Live) {
    LiveWarps &= ~(1U << W.Index);
    forEachBit(OpenBarriers, [&](uint32_t Id) { tryComplete(Barriers[Id]); });
    return;
  }
  forEachBit(W.Exchanging, [&](uint32_t Lane) {
    if (W.Exchanging >> Lane & 1)
      tryExchange(W, threadOf(W, Lane).Mask);
  });
  tryArrive(W);
  settle(W);
}

bool Rendezvous::releaseAbandonedBarrier() {
  for (Barrier &B : Barriers) {
    if (!B.Waiters.empty() && !(LiveWarps & ~B.Present) &&
        B.ExpectedWarps <= WarpCount) {
      complete(B);
      return true;
    }
  }
  return false;
}

std::string Rendezvous::describeWait(uint32_t Rank) const {
  const Thread &T = Threads[Rank];
  if (Warps[Rank / WarpSize].Exchanging & laneBit(Rank)) {
    char Mask[sizeof("0x12345678")];
    std::snprintf(Mask, sizeof(Mask), "0x%08x", T.Mask);
    return std::string("in a warp operation with mask ") + Mask +
           atSite(T.Site);
  }
  if (Warps[Rank / WarpSize].Converging & laneBit(Rank))
    return "in a loop on shared memory" + atSite(T.Site);
  std::string Text = "in barrier " + std::to_string(T.BarrierId);
  if (T.BarrierThreads)
    Text += " for " + std::to_string(T.BarrierThreads) + " threads";
  return Text + atSite(T.Site);
}

} // namespace cudasan::cpu::simt
