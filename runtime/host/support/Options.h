// The run-time options, from CUDASAN_OPTIONS.

#ifndef CUDASAN_HOST_SUPPORT_OPTIONS_H
#define CUDASAN_HOST_SUPPORT_OPTIONS_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudasan {

template <unsigned Min, unsigned Max> struct Bounded {
  unsigned Value;

  constexpr Bounded(unsigned Value) : Value(Value) {}
  constexpr operator unsigned() const { return Value; }
};

constexpr unsigned MaxStackDepth = 256;

// One block or thread, or empty for all of them.
using Coordinates = std::optional<std::array<uint32_t, 3>>;
using ElementLimit = Bounded<1, 1U << 20>;
using ExitStatus = Bounded<0, 255>;
using RedzoneSize = Bounded<16, 1U << 30>;
using SamplePeriod = Bounded<1, 1U << 30>;
using StackLimit = Bounded<0, MaxStackDepth>;

enum class Coloring : uint8_t { Auto, Always, Never };

struct Options {
#define OPTION(Type, Field, Name, Default, Help) Type Field = Default;
#include "runtime/host/support/Options.def"

  // Reads `name=value` items, separated by colons, commas or white space. A
  // value may be quoted. Returns what is wrong with Text, if anything.
  std::optional<std::string> parse(std::string_view Text);

  // Each option with its current value.
  std::string describe() const;
};

} // namespace cudasan

#endif // CUDASAN_HOST_SUPPORT_OPTIONS_H
