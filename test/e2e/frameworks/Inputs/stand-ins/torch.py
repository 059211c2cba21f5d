"""A stand-in for PyTorch, over the two libraries of C10.cpp. STAND_IN is their common prefix."""

import ctypes
import os

ctypes.CDLL(os.environ["STAND_IN"] + ".c10.so")
pool = ctypes.CDLL(os.environ["STAND_IN"] + ".c10_cuda.so")
pool.takeBlock.restype = ctypes.c_void_p


class Tensor:
    def __init__(self, count):
        self.block = pool.takeBlock(ctypes.c_size_t(4 * count))

    def data_ptr(self):
        return self.block

    def __del__(self):
        pool.returnBlock(ctypes.c_void_p(self.block))


def empty(count, device):
    return Tensor(count)
