#include "runtime/host/calls/TensorMapProbes.h"

#include "runtime/common/TensorMap.h"
#include "runtime/host/support/Output.h"

#include <algorithm>

using namespace cudasan;
using abi::TensorMode;

// By CUtensorMapDataType, up to the packed types.
constexpr uint8_t TensorElementSizes[] = {1, 2, 4, 4, 8, 8, 2,
                                          4, 8, 2, 4, 4, 4};

std::vector<TensorMapRequest> cudasan::listTensorMapProbes(TensorMode Mode,
                                                           uint64_t Address) {
  // The last two strides need the bits above a word.
  constexpr uint64_t Far = uint64_t(1) << 36;
  const unsigned LeastRank = Mode == TensorMode::Tiled ? 1 : 3;
  std::vector<TensorMapRequest> Probes;
  Probes.reserve(std::size(TensorElementSizes));
  for (unsigned Type = 0; Type < std::size(TensorElementSizes); ++Type)
    Probes.push_back({Mode, Type,
                      LeastRank + Type % (abi::MaxTensorRank + 1 - LeastRank),
                      Address + uint64_t(16) * Type,
                      /*Sizes=*/{100003, 301, 37, 11, 0x7000005},
                      /*Strides=*/{800032, 1U << 28, Far + 80, 13 * Far + 112},
                      /*Box=*/{16 * (1 + Type % 2), 5, 4, 3, 2},
                      /*Steps=*/{1, 4, 3, 1, 2},
                      /*LowerCorner=*/{-3, 2, -1},
                      /*UpperCorner=*/{4, -6, -5},
                      /*Pixels=*/515 + Type});
  return Probes;
}

bool cudasan::isDecodedAs(const TensorMapBits &Encoded,
                          const TensorMapRequest &Asked) {
  const TensorMap Map(Encoded.data());
  const bool IsTiled = Asked.Mode == TensorMode::Tiled;
  const abi::TensorCopy Copy = {{}, {}, uint8_t(Asked.Rank), Asked.Mode};
  if (!Map.describes(Copy) || Map.address() != Asked.Address ||
      Map.elementSize() != TensorElementSizes[Asked.Type] ||
      (!IsTiled && Map.pixels() != Asked.Pixels))
    return false;
  for (unsigned D = 0; D < Asked.Rank; ++D) {
    const bool HasCorners = !IsTiled && D > 0 && D + 1 < Asked.Rank;
    if (Map.size(D) != Asked.Sizes[D] || Map.step(D) != Asked.Steps[D] ||
        (D > 0 && Map.stride(D) != Asked.Strides[D - 1]) ||
        ((IsTiled || D == 0) && Map.box(D) != Asked.Box[D]) ||
        (HasCorners && (Map.lowerCorner(D) != Asked.LowerCorner[D - 1] ||
                        Map.upperCorner(D) != Asked.UpperCorner[D - 1])))
      return false;
  }
  return true;
}

namespace {
struct ProbedTensorMaps final : DeviceAttachment {};
} // namespace

void TensorMapProbes::beforeModuleBind(Device &D, const KernelInfo &Info,
                                       abi::ModuleState &State) {
  if (!Info.UsesTensorMaps || !Cuda.hasTensorMaps() ||
      D.features().find<ProbedTensorMaps>())
    return;
  D.features().attach(std::make_unique<ProbedTensorMaps>());
  const auto Agrees = [this](const TensorMapRequest &Probe) {
    const std::optional<TensorMapBits> Encoded = Cuda.encodeTensorMap(Probe);
    return Encoded && isDecodedAs(*Encoded, Probe);
  };
  for (const TensorMode Mode : {TensorMode::Tiled, TensorMode::Im2col}) {
    const auto Probes = listTensorMapProbes(Mode, D.scratch());
    if (std::all_of(Probes.begin(), Probes.end(), Agrees))
      State.TensorModes |= uint32_t(Mode);
    else
      warn(std::string("cannot read this driver's ") +
           (Mode == TensorMode::Tiled ? "tiled" : "im2col") +
           " tensor maps, so copies through them go unchecked");
  }
}
