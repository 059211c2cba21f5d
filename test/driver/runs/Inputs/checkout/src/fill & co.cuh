// The source that the saved runs in ../../format-1 were built from.

template <char Open, char Close> struct Tag {};

template <class T> __device__ void put(int *Out, int Index) {
  Out[Index] = Index < 32 && Out; // </script><b>"bold"</b>
}

__global__ void scale(float *Weights) { Weights[-200] *= 2; }
