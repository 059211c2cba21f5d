// Texture and surface objects that are used after their end.
// REQUIRES: gpu-device
// RUN: %compile %level %s -o %t
// RUN: %t 2>&1 | %passed
// RUN: not %t destroyed 2>&1 | FileCheck %s --check-prefix=DESTROYED
// RUN: not %t freedMemory 2>&1 | FileCheck %s --check-prefix=FREED-MEMORY
// RUN: not %t freedArray 2>&1 | FileCheck %s --check-prefix=FREED-ARRAY
// RUN: not %t deadSurface 2>&1 | FileCheck %s --check-prefix=DEAD-SURFACE
// RUN: not %t reused 2>&1 | FileCheck %s --check-prefix=REUSED
// RUN: not %t inGraph 2>&1 | FileCheck %s --check-prefix=IN-GRAPH
// RUN: not %t stillRunning 2>&1 | FileCheck %s --check-prefix=STILL-RUNNING
// RUN: not %t longResource 2>&1 | FileCheck %s --check-prefix=LONG-RESOURCE
// RUN: not %t tallImage 2>&1 | FileCheck %s --check-prefix=TALL-IMAGE
// RUN: %cudasan-nvcc %machine-code -fcudasan-compiler=nvcc -I%S/../Inputs %s -o %t.ptx
// RUN: %t.ptx 2>&1 | %passed
// RUN: not %t.ptx destroyed 2>&1 | FileCheck %s --check-prefix=DESTROYED
// RUN: %compile -fsanitize-recover=cuda-address %level %s -o %t.recover
// RUN: not %t.recover destroyed 2>&1 | FileCheck %s --check-prefixes=DESTROYED,RECOVER

#include "Scenario.h"

static cudaTextureObject_t textureOf(const cudaResourceDesc &Resource) {
  const cudaTextureDesc Sampling = {};
  cudaTextureObject_t Texture = 0;
  CUDA(cudaCreateTextureObject(&Texture, &Resource, &Sampling, nullptr));
  return Texture;
}

static cudaTextureObject_t textureOf(int *Data, size_t Count) {
  cudaResourceDesc Resource = {cudaResourceTypeLinear};
  Resource.res.linear = {Data, cudaCreateChannelDesc<int>(), Count * 4};
  return textureOf(Resource);
}

static cudaResourceDesc newArray() {
  cudaResourceDesc Resource = {cudaResourceTypeArray};
  const cudaChannelFormatDesc Format = cudaCreateChannelDesc<int>();
  CUDA(cudaMallocArray(&Resource.res.array.array, &Format, 8, 8,
                       cudaArraySurfaceLoadStore));
  return Resource;
}

// DESTROYED: ERROR: CudaSanitizer: use-after-free
// DESTROYED-NEXT: READ through the texture object 0x{{[0-9a-f]+}} by thread (0,0,0)
// DESTROYED: destroyed by {{cudaDestroyTextureObject|cuTexObjectDestroy}} here:
// DESTROYED: created by {{cudaCreateTextureObject|cuTexObjectCreate}} here:
// RECOVER: 1 thread failed here, and the program went on
__global__ void addUp(cudaTextureObject_t Texture, int Count, int *Sum) {
  for (int I = 0; I < Count; ++I)
    // DESTROYED: SUMMARY: CudaSanitizer: use-after-free {{.*}}.cu:[[@LINE+1]]:
    *Sum += tex1Dfetch<int>(Texture, I);
}

static int sumOf(cudaTextureObject_t Texture, int Count) {
  int *Sum = zeros(1);
  addUp<<<1, 1>>>(Texture, Count, Sum);
  return fetch(Sum);
}

SCENARIO(destroyed) {
  const cudaTextureObject_t Texture = textureOf(iota(8), 8);
  // Texels past the end are zero.
  EXPECT(sumOf(Texture, 100) == triangle(8));
  CUDA(cudaDestroyTextureObject(Texture));
  // A kernel may be given a dead handle that it does not use.
  sumOf(Texture, Bug);
}

SCENARIO(freedMemory) {
  int *Data = iota(1024), *Other = iota(8);
  const cudaTextureObject_t Texture = textureOf(Data + 512, 8);
  CUDA(cudaFree(Bug ? Data : Other));
  // FREED-MEMORY: its memory was freed by cudaFree here:
  sumOf(Texture, 1);
}

__global__ void sample(cudaTextureObject_t Texture, int *Out) {
  *Out = tex2D<int>(Texture, -5, 100);
}

__global__ void paint(cudaSurfaceObject_t Surface) {
  surf2Dwrite(7, Surface, 0, 100, cudaBoundaryModeClamp);
}

SCENARIO(freedArray) {
  const cudaResourceDesc Own = newArray(), Other = newArray();
  const cudaTextureObject_t Texture = textureOf(Own);
  CUDA(cudaFreeArray((Bug ? Own : Other).res.array.array));
  // FREED-ARRAY: its memory was freed by {{cudaFreeArray|cuArrayDestroy}} here:
  sample<<<1, 1>>>(Texture, zeros(1));
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(deadSurface) {
  const cudaResourceDesc Array = newArray();
  cudaSurfaceObject_t Surface;
  CUDA(cudaCreateSurfaceObject(&Surface, &Array));
  const cudaTextureObject_t Texture = textureOf(Array);
  paint<<<1, 1>>>(Surface);
  int *Out = zeros(1);
  sample<<<1, 1>>>(Texture, Out);
  EXPECT(fetch(Out) == 7);
  CUDA(Bug ? cudaDestroySurfaceObject(Surface)
           : cudaDestroyTextureObject(Texture));
  // DEAD-SURFACE: WRITE through the surface object
  paint<<<1, 1>>>(Surface);
  CUDA(cudaDeviceSynchronize());
}

SCENARIO(reused) {
  int *Data = iota(8);
  for (int Round = 0; Round < 4; ++Round) {
    const cudaTextureObject_t Texture = textureOf(Data, 8);
    EXPECT(sumOf(Texture, 8) == triangle(8));
    CUDA(cudaDestroyTextureObject(Texture));
    // REUSED: use-after-free
    sumOf(Texture, Bug && Round == 3);
  }
}

SCENARIO(inGraph) {
  const cudaTextureObject_t Texture = textureOf(iota(8), 8);
  int *Sum = zeros(1);
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  CUDA(
      cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  addUp<<<1, 1, 0, cudaStreamPerThread>>>(Texture, 8, Sum);
  CUDA(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  CUDA(cudaGraphInstantiate(&Exec, Graph));
  if (Bug)
    CUDA(cudaDestroyTextureObject(Texture));
  // IN-GRAPH: READ through the texture object
  CUDA(cudaGraphLaunch(Exec, cudaStreamPerThread));
  EXPECT(fetch(Sum) == triangle(8));
}

__global__ void dawdle() {
  for (const long long Start = clock64(); clock64() - Start < 50'000'000;) {
  }
}

SCENARIO(stillRunning) {
  const cudaTextureObject_t Texture = textureOf(iota(8), 8);
  int *Sum = zeros(1);
  sumOf(Texture, 0);
  dawdle<<<1, 1>>>();
  addUp<<<1, 1>>>(Texture, 8, Sum);
  CUDA(cudaDestroyTextureObject(Texture));
  addUp<<<1, 1>>>(Texture, 0, Sum);
  CUDA(cudaDeviceSynchronize());
  // STILL-RUNNING: use-after-free
  sumOf(Texture, Bug);
}

SCENARIO(longResource) {
  // LONG-RESOURCE: ERROR: CudaSanitizer: api-out-of-bounds
  // LONG-RESOURCE: the resource needs 9 elements for sizeInBytes=36, and has 8
  textureOf(iota(8), 8 + Bug);
}

SCENARIO(tallImage) {
  cudaResourceDesc Resource = {cudaResourceTypePitch2D};
  Resource.res.pitch2D = {zeros(2 * 128 + 5 - Bug),
                          cudaCreateChannelDesc<int>(), 5, 3, 512};
  // TALL-IMAGE: needs 261 elements for width=5, height=3, pitchInBytes=512, and has 260
  textureOf(Resource);
}
