// What the driver and the plugin agree on for relocatable device code.

#ifndef CUDASAN_RUNTIME_COMMON_DEVICELINK_H
#define CUDASAN_RUNTIME_COMMON_DEVICELINK_H

namespace cudasan {

// The driver defines this symbol in each link that has a device link. Any other
// link fails, and the symbol's name is the only advice that its error can give.
constexpr char DeviceLinkSymbol[] =
    "link_fgpu_rdc_objects_with_cudasan_clang_and_their_fsanitize_flag";

} // namespace cudasan

#endif // CUDASAN_RUNTIME_COMMON_DEVICELINK_H
