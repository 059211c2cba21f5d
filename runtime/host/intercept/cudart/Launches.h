// The hooks of the calls that launch a kernel.

#ifndef CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H
#define CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H

#include "runtime/host/intercept/cudart/Hook.h"

namespace cudasan::hook {

inline LaunchShape shapeOf(dim3 Grid, dim3 Block) {
  return {{Grid.x, Grid.y, Grid.z}, {Block.x, Block.y, Block.z}};
}

inline cudaError_t launch(const abi::CudaRuntime &Runtime,
                          const LaunchRequest &L, const RealCall &Real) {
  return sanitizer().launch(Runtime, L, [&](LaunchState State) {
    startWatching();
    return State == LaunchState::DoneDirectly ? cudaSuccess : Real();
  });
}

inline cudaError_t launch(const abi::CudaRuntime &Runtime, const void *Function,
                          dim3 Grid, dim3 Block, void **Arguments,
                          cudaStream_t Stream, const RealCall &Real,
                          bool IsFromNvcc = false,
                          std::optional<size_t> PlainShared = std::nullopt) {
  return launch(Runtime,
                {Function, shapeOf(Grid, Block), Arguments, Stream, IsFromNvcc,
                 PlainShared},
                Real);
}

HOOK(cudaLaunchKernel, const void *F, dim3 Grid, dim3 Block, void **Args,
     size_t Shared, cudaStream_t S) {
  return launch(
      *C.Runtime, F, Grid, Block, Args, resolve(S),
      [&] { return C.Real(F, Grid, Block, Args, Shared, S); },
      /*IsFromNvcc=*/false, Shared);
}

HOOK(cudaLaunchCooperativeKernel, const void *F, dim3 Grid, dim3 Block,
     void **Args, size_t Shared, cudaStream_t S) {
  return launch(*C.Runtime, F, Grid, Block, Args, resolve(S),
                [&] { return C.Real(F, Grid, Block, Args, Shared, S); });
}

HOOK(cudaGetKernel, cudaKernel_t *Handle, const void *F) {
  return then(C.Real(Handle, F), [&] { sanitizer().nameKernel(*Handle, F); });
}

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
constexpr auto __cudaGetKernel = cudaGetKernel;

HOOK(__cudaLaunchKernel, cudaKernel_t Handle, dim3 Grid, dim3 Block,
     void **Args, size_t Shared, cudaStream_t S) {
  return launch(
      *C.Runtime, Handle, Grid, Block, Args, resolve(S),
      [&] { return C.Real(Handle, Grid, Block, Args, Shared, S); },
      /*IsFromNvcc=*/true);
}
// NOLINTEND(readability-identifier-naming)

HOOK(cudaLaunchKernelExC, const cudaLaunchConfig_t *Config, const void *F,
     void **Args) {
  const auto Real = [&] { return C.Real(Config, F, Args); };
  if (!Config)
    return Real();
  const cudaError_t Result =
      launch(*C.Runtime, F, Config->gridDim, Config->blockDim, Args,
             resolve(Config->stream), Real);
  // These record an event from within the launch.
  for (unsigned I = 0; Config->attrs && I < Config->numAttrs; ++I)
    if (Config->attrs[I].id == cudaLaunchAttributeProgrammaticEvent ||
        Config->attrs[I].id == cudaLaunchAttributeLaunchCompletionEvent)
      sanitizer().finishAllStreams();
  return Result;
}

} // namespace cudasan::hook

#endif // CUDASAN_HOST_INTERCEPT_CUDART_LAUNCHES_H
