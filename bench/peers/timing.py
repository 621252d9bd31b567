"""Run a program, and measure its time and its memory."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from typing import Any

NOT_INSTALLED = 3


@dataclass
class Runs:
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0
    results: list[float] = field(default_factory=list)
    on: str = "cpu"

    def median(self) -> float:
        return statistics.median(self.seconds)


def execute(command: list[str], busy: bool = False) -> tuple[Any, float, float]:
    """Return a program's JSON, its seconds and its peak megabytes. A peer that is not installed gives no JSON.

    With busy, the seconds are those of all its threads on the processor, in the kernel too.
    """
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime if busy else seconds
        out.seek(0)
        errors.seek(0)
        if process.returncode not in (0, NOT_INSTALLED):
            raise RuntimeError(f"{' '.join(command)}: {errors.read().decode().strip()[-300:]}")
        return json.loads(out.read() or "null"), seconds, usage.ru_maxrss * 1024 / 1e6
