// The second file of a program with a tool.

static __global__ void increment(int *Total) { atomicAdd(Total, 1); }

void incrementElsewhere(int *Total) { increment<<<1, 5>>>(Total); }
