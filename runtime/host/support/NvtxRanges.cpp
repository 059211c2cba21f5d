#include "runtime/host/support/NvtxRanges.h"

#include <algorithm>
#include <vector>

using namespace cudasan;

// A program that forgets to leave its ranges must not slow down each launch.
constexpr size_t MaxOpenRanges = 64;

using OpenRanges = std::vector<std::pair<const void *, std::string>>;

// A pointer, since static destructors still call CUDA after the thread's own
// variables have been destroyed.
static thread_local OpenRanges *Open;

static int depthIn(const void *Domain) {
  return int(std::count_if(Open->begin(), Open->end(), [Domain](const auto &R) {
    return R.first == Domain;
  }));
}

int cudasan::enterRange(const void *Domain, const std::string &Name) {
  if (!Open)
    Open = new OpenRanges;
  if (Open->size() == MaxOpenRanges)
    Open->erase(Open->begin());
  Open->emplace_back(Domain, Name);
  return depthIn(Domain) - 1;
}

int cudasan::leaveRange(const void *Domain) {
  if (!Open || depthIn(Domain) == 0)
    return -1;
  const auto Last =
      std::find_if(Open->rbegin(), Open->rend(),
                   [Domain](const auto &R) { return R.first == Domain; });
  Open->erase(std::prev(Last.base()));
  const int Depth = depthIn(Domain);
  if (Open->empty()) {
    delete Open;
    Open = nullptr;
  }
  return Depth;
}

std::string cudasan::currentRange() {
  std::string Names;
  if (Open)
    for (const auto &[Domain, Name] : *Open)
      Names += (Names.empty() ? "" : "/") + Name;
  return Names;
}
