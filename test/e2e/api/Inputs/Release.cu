// For nvcc to compile: frees a block of the device heap, unchecked.

__global__ void release(void **Block) { free(*Block); }

void releaseOnDevice(void **Block) { release<<<1, 1>>>(Block); }
