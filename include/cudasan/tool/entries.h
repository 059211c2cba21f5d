// What cudasan calls in a tool. It is compiled after the tool's own file.

#include <cudasan/tool/table.h>

#include <type_traits>

namespace cudasan::tool {
template <class T, class = void> struct StateLayout {
  static constexpr size_t Size = 0, Alignment = 1;
};
template <class T> struct StateLayout<T, std::void_t<decltype(sizeof(T))>> {
  static_assert(std::is_trivial_v<T>,
                "cudasan_state starts as zeros and is copied as bytes, so it "
                "can have no constructor and no default values");
  static constexpr size_t Size = sizeof(T), Alignment = alignof(T);
};
} // namespace cudasan::tool

extern "C" {
#ifdef __CUDA_ARCH__

// The state is null in a launch that the runtime has not seen.
__device__ static bool __cudasan_tool_is_ready() {
  return cudasan::tool::StateLayout<cudasan_state>::Size == 0 ||
         cudasan::tool::__cudasan_tool_state();
}

__device__ void __cudasan_tool_access(size_t Address, size_t Size,
                                      unsigned What, unsigned IsConstant,
                                      const cudasan::tool::Site *Where) {
  using namespace cudasan::tool;
  const void *Pointer = reinterpret_cast<const void *>(Address);
  const Space In = __isShared(Pointer) ? Space::Shared
                   : IsConstant        ? Space::Constant
                                       : Space::Global;
  if (Size && !__isLocal(Pointer) && __cudasan_tool_is_ready())
    cudasan_on_access({Pointer, Size, In, Kind(What), Where});
}

#define CUDASAN_EVENT(Name)                                                    \
  __device__ void __cudasan_tool_##Name(const cudasan::tool::Site *Where) {    \
    if (__cudasan_tool_is_ready())                                             \
      cudasan_on_##Name(*Where);                                               \
  }
CUDASAN_EVENT(barrier)
CUDASAN_EVENT(kernel_entry)
CUDASAN_EVENT(kernel_exit)

#else

void __cudasan_add_tool(const cudasan::tool::Table *);
// The pass defines these.
extern const char __cudasan_tool_name[];
void __cudasan_tool_initialize();

void __cudasan_tool_register() {
  using Layout = cudasan::tool::StateLayout<cudasan_state>;
  static const cudasan::tool::Table Tool = {
      __cudasan_tool_name,       Layout::Size,          Layout::Alignment,
      __cudasan_tool_initialize, cudasan_on_allocation, cudasan_on_free,
      cudasan_on_copy,           cudasan_on_launch,     cudasan_on_report,
      cudasan_on_device_end,     cudasan_on_exit};
  __cudasan_add_tool(&Tool);
}

#endif
}
