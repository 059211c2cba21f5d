"""Identifies the GPU that the programs will run on."""

import ctypes

from .suite import SetupError


def open_gpu() -> str:
    """Returns the name of device 0 and the CUDA version of its driver.

    The driver stays open, with no context. Without persistence mode, each program would
    otherwise wait for the GPU to be initialized again.
    """
    remedy = "run `benchmarks/run build` here and `benchmarks/run measure` where there is one"
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise SetupError(f"no GPU driver (libcuda.so.1): {remedy}") from error

    device = ctypes.c_int()
    version = ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    status = (driver.cuInit(0)
              or driver.cuDeviceGet(ctypes.byref(device), 0)
              or driver.cuDeviceGetName(name, len(name), device)
              or driver.cuDriverGetVersion(ctypes.byref(version)))
    if status:
        raise SetupError(f"no usable GPU (CUDA driver error {status}): {remedy}")
    major, minor = divmod(version.value // 10, 100)
    return f"{name.value.decode()}, driver for CUDA {major}.{minor}"
