// The checked kernels that tensors.py calls.

__global__ void fillKernel(float *Out) { Out[threadIdx.x] = 1; }
__global__ void fillFirstKernel(float **Table) { Table[0][threadIdx.x] = 1; }
__global__ void doubleKernel(float *Values) { Values[threadIdx.x] *= 2; }

extern "C" void fill(float *Out, int Count, cudaStream_t Stream) {
  fillKernel<<<1, Count, 0, Stream>>>(Out);
}

extern "C" void fillFirst(float **Table, int Count, cudaStream_t Stream) {
  fillFirstKernel<<<1, Count, 0, Stream>>>(Table);
}

extern "C" void twice(float *Values, int Count, cudaStream_t Stream) {
  doubleKernel<<<1, Count, 0, Stream>>>(Values);
}

extern "C" int point(float **Table, float *To) {
  return cudaMemcpy(static_cast<void *>(Table), static_cast<void *>(&To),
                    sizeof To, cudaMemcpyDefault);
}

extern "C" int finish() { return cudaDeviceSynchronize(); }
