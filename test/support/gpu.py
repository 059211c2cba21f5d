"""Finds out whether CUDA can use a GPU.

As a program, `gpu.py COMMAND...` runs the command if it can, and otherwise
exits with the status that CTest reports as skipped.
"""

import os
import subprocess
import sys

SKIPPED = 77

# Run in a child, because a process that has initialized CUDA must not fork.
PROBE = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0) != 0)"


def is_present() -> bool:
    return subprocess.run([sys.executable, "-c", PROBE], capture_output=True).returncode == 0


if __name__ == "__main__":
    if not is_present():
        print("skipped: this machine has no usable GPU", file=sys.stderr)
        sys.exit(SKIPPED)
    os.execvp(sys.argv[1], sys.argv[1:])
