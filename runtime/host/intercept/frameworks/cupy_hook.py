"""Tells libcudasan.so of the blocks of CuPy's memory pools. CuPy.cpp runs it."""

import sys
from typing import Any


def make_hook(hooks: Any, streams: Any) -> Any:
    import ctypes

    runtime = ctypes.PyDLL("libcudasan.so")
    start, hand_out, take_back = (
        runtime[f"__cudasan_cupy_{name}"] for name in ("start", "hand_out", "take_back")
    )
    hand_out.argtypes = [ctypes.c_size_t] * 4
    take_back.argtypes = [ctypes.c_size_t]

    def malloc_postprocess(_: Any, size: int, mem_size: int, mem_ptr: int, **rest: int) -> None:
        if mem_ptr:
            hand_out(mem_ptr, size, mem_size, streams.get_current_stream().ptr)

    def free_preprocess(_: Any, mem_ptr: int, **rest: int) -> None:
        take_back(mem_ptr)

    methods = {"malloc_postprocess": malloc_postprocess, "free_preprocess": free_preprocess}
    start()
    return type("CudasanHook", (hooks.MemoryHook,), methods)()


def install(hooks: Any, memory: Any, streams: Any) -> None:
    """CuPy keeps hooks for each thread, and a block that was missed would be reported."""
    import threading

    hook = make_hook(hooks, streams)

    def hook_this_thread() -> None:
        hooks.get_memory_hooks()["cudasan"] = hook

    def hooked(function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            hook_this_thread()
            return function(*arguments)

        return call

    hook_this_thread()
    thread: Any = threading.Thread
    thread._bootstrap_inner = hooked(thread._bootstrap_inner)
    if threading.active_count() > 1:
        memory.set_allocator(hooked(memory.get_allocator()))


class ImportWatcher:
    """Finds no module. Each import only gives it a chance to see whether CuPy has its pool."""

    is_done = False

    def find_spec(self, *_: object) -> None:
        if self.is_done or not hasattr(sys.modules.get("cupy"), "_default_memory_pool"):
            return
        self.is_done = True
        install(*(sys.modules[f"cupy.cuda.{name}"] for name in ("memory_hook", "memory", "stream")))


watcher = ImportWatcher()
sys.meta_path.insert(0, watcher)
watcher.find_spec()
