"""Running the program as a child process, by the exchange that cmd/lento/serve.go describes.

No state is shared between runs, so they are safe in threads and after a fork.
"""

import contextlib
import functools
import importlib.metadata
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from . import _pipe
from ._npy import VirtualFile

INTERRUPTED = (130, -signal.SIGINT)  # exit statuses
GRACE = 0.7  # seconds that an interrupted child has to remove its files


def program() -> str:
    """Return the path of the program: the variable LENTO_PROGRAM, or else the one that came with this package."""
    return os.environ.get("LENTO_PROGRAM") or _installed_program()


@functools.cache
def _installed_program() -> str:
    name = "lento.exe" if sys.platform == "win32" else "lento"
    places = [Path(__file__).parents[1] / "bin" / name]  # where pip install --target puts it
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        places += [Path(file.locate()) for file in importlib.metadata.files("lento") or () if file.name == name]
    for place in places:
        if place.is_file():
            return str(place.resolve())
    raise FileNotFoundError("the program lento is missing: install the package again, or set LENTO_PROGRAM to its path")


def serve(
    args: Sequence[str],
    files: Mapping[str, VirtualFile],
    descriptors: Sequence[int],
    stdout: IO[bytes],
    on_progress: Callable[[str, float], None],
) -> dict[str, Any]:
    """Run a command, answer its reads of `files`, and return its last event, which has a result or an error."""
    request = json.dumps({"args": args, "files": {name: file.size for name, file in files.items()}}).encode() + b"\n"
    other_lines = []
    with _child(descriptors, stdout) as (process, answers, events):
        _pipe.send(answers, memoryview(request))
        for line in events:
            event: dict[str, Any] = json.loads(line) if line.startswith(b"{") and line.endswith(b"}\n") else {}
            if read := event.get("read"):
                # The pieces are kept until the next read, by when the child has taken them from the pipe.
                pieces = list(files[read["file"]].read(read["offset"], read["size"]))
                for piece in pieces:
                    _pipe.send(answers, piece)
            elif progress := event.get("progress"):
                on_progress(progress["stage"], progress["done"])
            elif "result" in event or "error" in event:
                process.wait()
                return event
            else:
                other_lines.append(line.decode(errors="replace"))
        status = process.wait()
    if status in INTERRUPTED:  # Ctrl-C reaches the child as well, but no thread other than the main one
        raise KeyboardInterrupt
    cause = "was killed, perhaps for lack of memory" if status == -9 else f"ended with status {status}"
    raise RuntimeError(f"the program lento {cause}\n{''.join(other_lines)[:4000]}".strip())


@contextlib.contextmanager
def _child(descriptors: Sequence[int], stdout: IO[bytes]) -> Iterator[tuple["subprocess.Popen[bytes]", int, IO[bytes]]]:
    """Yield the process, the descriptor of its standard input, and its standard error. It is gone afterwards."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [program(), "serve"], stdin=pipe, stdout=stdout, stderr=pipe, pass_fds=descriptors
    ) as process:
        try:
            assert process.stdin is not None and process.stderr is not None
            _pipe.enlarge(process.stdin.fileno())
            yield process, process.stdin.fileno(), process.stderr
        finally:
            _stop(process)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.terminate()
        if process.stdin is not None:
            process.stdin.close()  # it may be waiting for rows
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)
    finally:
        process.kill()
        process.wait()
