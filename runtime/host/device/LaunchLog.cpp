#include "runtime/host/device/LaunchLog.h"

#include <algorithm>
#include <cstring>
#include <numeric>

using namespace cudasan;

// CUDA queues about a thousand launches before it makes the host wait.
constexpr size_t EntriesPerKernel = 2048;
constexpr size_t MaxPlaces = 3;

uint32_t cudasan::digestArguments(const std::vector<size_t> &ParameterSizes,
                                  void *const *Arguments) {
  uint32_t Digest = 0;
  const size_t Count = Arguments ? std::min<size_t>(ParameterSizes.size(),
                                                    abi::DigestedParameters)
                                 : 0;
  for (size_t I = 0; I < Count; ++I)
    if (abi::isDigested(ParameterSizes[I])) {
      uint32_t LowWord = 0;
      std::memcpy(&LowWord, Arguments[I], sizeof LowWord);
      Digest += LowWord * abi::digestWeight(I);
    }
  return Digest;
}

LaunchArguments::LaunchArguments(const KernelInfo &Info, void *const *Arguments)
    : Kernel(Arguments ? &Info : nullptr) {
  if (!Arguments)
    return;
  const std::vector<size_t> &Sizes = Info.ParameterSizes;
  Bytes.resize(std::min(std::accumulate(Sizes.begin(), Sizes.end(), size_t(0)),
                        MaxBytes));
  for (size_t I = 0, At = 0; At < Bytes.size(); At += Sizes[I++])
    std::memcpy(&Bytes[At], Arguments[I],
                std::min(Sizes[I], Bytes.size() - At));
}

void LaunchLog::add(std::string_view Kernel, const LaunchShape &Shape,
                    uint32_t Digest, StackTrace Where, std::string Range,
                    LaunchArguments Given) {
  auto Found = ByKernel.find(Kernel);
  if (Found == ByKernel.end())
    Found = ByKernel.try_emplace(std::string(Kernel)).first;
  std::deque<Entry> &Entries = Found->second;
  if (Entries.size() == EntriesPerKernel)
    Entries.pop_front();
  Entries.push_back(
      {++Count, Shape, Digest, Where, std::move(Range), std::move(Given)});
}

std::vector<const LaunchLog::Entry *>
LaunchLog::findBestFits(const std::string &Kernel, const LaunchShape &Shape,
                        std::optional<uint32_t> Digest) const {
  std::vector<const Entry *> Best;
  const auto Found = ByKernel.find(Kernel);
  if (Found == ByKernel.end())
    return Best;
  int BestFit = 0;
  for (const Entry &E : Found->second) {
    const int Fit = 2 * (E.Digest == Digest) + (E.Number > Finished);
    if (!(E.Shape == Shape) || Fit < BestFit)
      continue;
    if (Fit > BestFit)
      Best.clear();
    BestFit = Fit;
    Best.push_back(&E);
  }
  return Best;
}

std::vector<StackTrace>
LaunchLog::findPlaces(const std::string &Kernel, const LaunchShape &Shape,
                      std::optional<uint32_t> Digest) const {
  std::vector<StackTrace> Places;
  for (const Entry *E : findBestFits(Kernel, Shape, Digest))
    if (Places.size() < MaxPlaces &&
        std::find(Places.begin(), Places.end(), E->Where) == Places.end())
      Places.push_back(E->Where);
  return Places;
}

std::string LaunchLog::findRange(const std::string &Kernel,
                                 const LaunchShape &Shape,
                                 uint32_t Digest) const {
  const std::vector<const Entry *> Best = findBestFits(Kernel, Shape, Digest);
  return Best.empty() ? "" : Best.front()->Range;
}

std::vector<LaunchArguments> LaunchLog::findArguments(const std::string &Kernel,
                                                      const LaunchShape &Shape,
                                                      uint32_t Digest) const {
  std::vector<LaunchArguments> Found;
  for (const Entry *E : findBestFits(Kernel, Shape, Digest))
    if (E->Digest == Digest)
      Found.push_back(E->Given);
  return Found;
}
