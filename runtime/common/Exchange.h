// What the driver and the plugin agree on for the CPU device.

#ifndef CUDASAN_RUNTIME_COMMON_EXCHANGE_H
#define CUDASAN_RUNTIME_COMMON_EXCHANGE_H

namespace cudasan {

// Names the directory through which device code reaches the host's compile.
// Clang hashes its options into symbols, so as an option the random name would
// make builds differ.
constexpr char ExchangeVariable[] = "CUDASAN_EXCHANGE_DIR";

} // namespace cudasan

#endif // CUDASAN_RUNTIME_COMMON_EXCHANGE_H
