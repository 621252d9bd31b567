"""Writing to the program's standard input, with as little copying as the system allows."""

import contextlib
import ctypes
import os
import sys

import numpy as np

PIPE_BYTES = 1 << 20  # the size of the program's reads

_vmsplice = getattr(ctypes.CDLL(None), "vmsplice", None) if sys.platform == "linux" else None


def enlarge(pipe: int) -> None:
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # a user's pipes have a quota
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def send(pipe: int, data: memoryview) -> None:
    """Write all of data. The pipe may refer to its memory, so the caller must keep it until it has been read."""
    with contextlib.suppress(BrokenPipeError):  # the child has ended, and its last event or its status says why
        while data:
            data = data[_splice(pipe, data) or os.write(pipe, data) :]


def _splice(pipe: int, data: memoryview) -> int:
    """Put the pages of data into the pipe without copying them. Return the number of bytes, or 0 where that fails."""
    if _vmsplice is None:
        return 0
    iovec = (ctypes.c_size_t * 2)(np.frombuffer(data, np.uint8).ctypes.data, len(data))
    return max(int(_vmsplice(pipe, iovec, ctypes.c_size_t(1), 0)), 0)
