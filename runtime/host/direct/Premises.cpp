#include "runtime/host/direct/Premises.h"

#include <algorithm>

using namespace cudasan;
using namespace cudasan::direct;
using abi::Premise;
using abi::PremiseKind;

constexpr size_t MostKeptLaunches = 1024;

static uint64_t pointerOf(const Premise &P, const LaunchFacts &Launch) {
  return Launch.pointerAt({P.Parameter, P.Offset});
}

bool Premises::isRepeat(const LaunchFacts &Launch, uint64_t Stream) {
  std::string Key;
  const auto Add = [&Key](const auto &Field) {
    Key.append(reinterpret_cast<const char *>(&Field), sizeof Field);
  };
  Add(Stream);
  Add(Launch.BlockSize);
  Add(Launch.DynamicSharedSize);
  for (const Premise &P : All)
    if (P.Kind == PremiseKind::SameGrid)
      Add(Launch.GridSize);
    else if (P.Kind == PremiseKind::SameBytes)
      Key.append(static_cast<char *>(Launch.Arguments[P.Parameter]) + P.Offset,
                 P.Size);
  const std::lock_guard Lock(Mutex);
  if (Launched.size() > MostKeptLaunches)
    Launched.clear();
  return !Launched.insert(std::move(Key)).second;
}

bool Premises::areApart(const LaunchFacts &Launch, FindBounds Bounds) const {
  for (const Premise &P : All) {
    if (P.Kind != PremiseKind::Apart || !pointerOf(P, Launch))
      continue;
    // A pointer with no known bounds may lead anywhere.
    const std::optional<abi::ShadowEntry> Own = Bounds(pointerOf(P, Launch));
    if (!Own || std::any_of(All.begin(), All.end(), [&](const Premise &Other) {
          return Other.Kind == PremiseKind::Saturated &&
                 Own->holds(int64_t(pointerOf(Other, Launch)), 0);
        }))
      return false;
  }
  return true;
}

bool Premises::mayHold(const LaunchFacts &Launch, const LaunchHistory &History,
                       FindBounds Bounds, abi::DirectArguments &Last) {
  if (All.empty() || !Scratch || !areApart(Launch, Bounds))
    return false;
  uint64_t *Flag = Last.PremiseFlags, AnyScanState = 0;
  for (const Premise &P : All)
    if (P.Kind == PremiseKind::Repeats) {
      if (!(History.HasRun ? *History.HasRun
                           : isRepeat(Launch, History.Stream)))
        return false;
      *Flag++ = uint64_t(Scratch->HasReadPoisonOnChip + P.Offset);
    } else if (P.Kind == PremiseKind::Saturated) {
      if (const uint64_t Pointer = pointerOf(P, Launch)) {
        *Flag = AnyScanState = History.FindScanState(Pointer);
        if (!AnyScanState)
          return false;
      }
      ++Flag;
    }
  // An optional argument that is null borrows another's flag.
  std::replace(Last.PremiseFlags, Flag, uint64_t(0), AnyScanState);
  return std::find(Last.PremiseFlags, Flag, 0) == Flag;
}
