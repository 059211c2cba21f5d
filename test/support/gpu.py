"""Finds out whether CUDA can use a GPU, and what kind.

As a program, `gpu.py COMMAND...` runs the command if there is one, and
otherwise exits with the status that CTest reports as skipped.
"""

import ctypes
import importlib.util
import os
import sys
from concurrent.futures import ProcessPoolExecutor

SKIPPED = 77
CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88
CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def probe() -> set[str]:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {"no-gpu"}
    pageable = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetAttribute(
        ctypes.byref(pageable), CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0
    ):
        return {"no-gpu"}
    major = ctypes.c_int()
    driver.cuDeviceGetAttribute(
        ctypes.byref(major), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0
    )
    holds = {"gpu": True, "pageable-access": pageable.value != 0, "not-hopper": major.value != 9,
             "nccl": loads("libnccl.so.2")}
    return {name for name in holds if holds[name]}


def features() -> set[str]:
    """Returns the lit features of this machine."""
    # In a child, because lit forks, and a process that has initialized CUDA must not.
    with ProcessPoolExecutor(max_workers=1) as child:
        found = child.submit(probe).result()
    return found.union(filter(importlib.util.find_spec, ["torch", "cupy"]))


if __name__ == "__main__":
    if "gpu" not in features():
        print("skipped: this machine has no usable GPU", file=sys.stderr)
        sys.exit(SKIPPED)
    os.execvp(sys.argv[1], sys.argv[1:])
