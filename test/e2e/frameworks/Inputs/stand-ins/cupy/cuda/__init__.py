"""A stand-in for the parts of cupy.cuda that cudasan uses. Its pool has blocks of one size."""

import ctypes
import os
import sys
import threading
import types

BLOCK_SIZE, SEGMENT_SIZE = 512, 1 << 16
memory_hook = sys.modules[__name__]
per_thread = threading.local()
free_blocks = []


class MemoryHook:
    pass


def get_memory_hooks():
    return vars(per_thread)


def get_current_stream():
    return types.SimpleNamespace(ptr=0)


class Memory:
    def __init__(self, size):
        if not free_blocks:
            take = ctypes.CDLL(os.environ["STAND_IN"] + ".pool.so").takeSegment
            take.restype = ctypes.c_void_p
            segment = take(ctypes.c_size_t(SEGMENT_SIZE))
            free_blocks.extend(range(segment, segment + SEGMENT_SIZE, BLOCK_SIZE)[::-1])
        self.ptr = free_blocks.pop()
        for hook in get_memory_hooks().values():
            hook.malloc_postprocess(size=size, mem_size=BLOCK_SIZE, mem_ptr=self.ptr, pmem_id=0)

    def __del__(self):
        for hook in get_memory_hooks().values():
            hook.free_preprocess(mem_size=BLOCK_SIZE, mem_ptr=self.ptr, pmem_id=0)
        free_blocks.append(self.ptr)


allocators = [Memory]
set_allocator = allocators.append


def get_allocator():
    return allocators[-1]
