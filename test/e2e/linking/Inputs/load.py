"""Loads each library privately, and runs its kernel with the given number of threads."""

import ctypes
import sys

ctypes.CDLL("libcudart.so.13", ctypes.RTLD_GLOBAL)
for library in [ctypes.CDLL(path, ctypes.RTLD_LOCAL) for path in sys.argv[2:]]:
    assert library.fillAndSum(None, int(sys.argv[1])) == 32
print("passed")
