"""Runs a child process with a time limit."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .suite import SetupError

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Finished:
    status: int
    # Both streams: compute-sanitizer reports on stdout, and cudasan on stderr.
    output: str


def run(command: Sequence[str], timeout: float | None = None,
        environment: Mapping[str, str] | None = None) -> Finished:
    """Raises subprocess.TimeoutExpired once the command and its children are killed."""
    try:
        child = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace", process_group=0)
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error.strerror}") from error
    with child:
        try:
            output, _ = child.communicate(timeout=timeout)
        except BaseException:
            # A launcher's child would stay on the GPU and spoil the next timing.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise
    return Finished(child.returncode, output)


def succeed(*command: str, timeout: float = TIMEOUT_SECONDS) -> str:
    """Returns the output of a command that must not fail."""
    finished = run(command, timeout)
    if finished.status != 0:
        raise SetupError(f"{' '.join(command)} failed:\n{finished.output}")
    return finished.output


def version_of(program: str) -> str:
    """Returns the line of `program --version` that holds the number."""
    finished = run([program, "--version"])
    if finished.status == 0:
        for line in finished.output.splitlines():
            if "version " in line.lower() or "release " in line:
                return line.strip()
    raise SetupError(f"{program} --version gave no version:\n{finished.output}")
