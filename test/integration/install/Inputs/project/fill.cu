#ifdef __CUDASAN_UNINIT__
#error "only cuda-bounds was asked for"
#endif

__global__ void fill(int *Out) { Out[threadIdx.x] = 7; }

void launchFill(int *Out, int Count) { fill<<<1, Count>>>(Out); }
