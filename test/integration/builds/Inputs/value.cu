#include "seven.h"

__device__ int value() { return Seven; }
