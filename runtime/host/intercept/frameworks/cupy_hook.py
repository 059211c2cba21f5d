"""Tells libcudasan.so of the blocks of CuPy's memory pools. CuPy.cpp runs it."""

import sys
from typing import Any


def make_hook(cuda: Any) -> Any:
    import ctypes

    runtime = ctypes.PyDLL("libcudasan.so")
    start, hand_out, take_back = (
        runtime[f"__cudasan_cupy_{name}"] for name in ("start", "hand_out", "take_back")
    )
    hand_out.argtypes = [ctypes.c_size_t] * 4
    take_back.argtypes = [ctypes.c_size_t]

    def malloc_postprocess(_: Any, size: int, mem_size: int, mem_ptr: int, **rest: int) -> None:
        if mem_ptr:
            hand_out(mem_ptr, size, mem_size, cuda.get_current_stream().ptr)

    def free_preprocess(_: Any, mem_ptr: int, **rest: int) -> None:
        take_back(mem_ptr)

    methods = {"malloc_postprocess": malloc_postprocess, "free_preprocess": free_preprocess}
    start()
    return type("CudasanHook", (cuda.MemoryHook,), methods)()


def install(cuda: Any) -> None:
    """CuPy keeps hooks for each thread, and a block that was missed would be reported."""
    import threading

    hook = make_hook(cuda)

    def hook_this_thread() -> None:
        cuda.memory_hook.get_memory_hooks()["cudasan"] = hook

    def hooked(function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            hook_this_thread()
            return function(*arguments)

        return call

    hook_this_thread()
    thread: Any = threading.Thread
    thread._bootstrap_inner = hooked(thread._bootstrap_inner)
    if threading.active_count() > 1:
        # Threads that are already running get the hook as they allocate.
        set_allocator = cuda.set_allocator

        def set_hooked_allocator(allocator: Any = None) -> None:
            set_allocator(allocator and hooked(allocator))

        cuda.set_allocator = set_hooked_allocator
        set_hooked_allocator(cuda.get_allocator())


class ImportWatcher:
    """Finds no module. Each import only gives it a chance to see whether cupy.cuda is ready."""

    is_done = False

    def find_spec(self, *_: object) -> None:
        cuda = sys.modules.get("cupy.cuda")
        needed = ("MemoryHook", "get_allocator", "set_allocator", "get_current_stream")
        if not self.is_done and cuda and all(name in vars(cuda) for name in needed):
            self.is_done = True
            install(cuda)


watcher = ImportWatcher()
sys.meta_path.insert(0, watcher)
watcher.find_spec()
