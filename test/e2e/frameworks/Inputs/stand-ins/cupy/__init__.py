"""A stand-in for CuPy."""

import types

from . import cuda


def empty(count, dtype):
    return types.SimpleNamespace(data=cuda.get_allocator()(4 * count))
