// Tests that each texture or surface object that a thread uses is still alive
// (see runtime/abi/Textures.h). The hardware itself keeps coordinates in
// bounds.

#ifndef CUDASAN_PASSES_BOUNDS_TEXTURES_H
#define CUDASAN_PASSES_BOUNDS_TEXTURES_H

#include "passes/check/Instrumenter.h"

namespace cudasan {

// The frame must be built.
void checkTextures(const FunctionContext &Context);

} // namespace cudasan

#endif // CUDASAN_PASSES_BOUNDS_TEXTURES_H
