"""A progress bar on standard error, for terminals and notebooks."""

import multiprocessing
import sys
import threading
import time

PATIENCE = 1.0  # seconds before a job gets a bar unasked
BAR_WIDTH = 20


def _is_watched() -> bool:
    """Tell whether a person sees standard error, and no other worker draws on the same line."""
    if threading.current_thread() is not threading.main_thread() or multiprocessing.parent_process() is not None:
        return False
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """With `verbose` it always shows. With None it shows where a person watches, once the job is long."""

    def __init__(self, verbose: bool | None) -> None:
        self._wanted = _is_watched() if verbose is None else verbose
        self._patience = PATIENCE if verbose is None else 0
        self._start = time.monotonic()
        self._shown = ""

    def update(self, stage: str, done: float) -> None:
        seconds = time.monotonic() - self._start
        if self._wanted and seconds >= self._patience:
            self._draw(f"lento: {stage} [{'=' * int(done * BAR_WIDTH):{BAR_WIDTH}}] {done:4.0%} {seconds:.0f}s")

    def clear(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)

    def _draw(self, text: str) -> None:
        text = text.ljust(len(self._shown))
        if text != self._shown:
            print(f"\r{text}", end="", file=sys.stderr, flush=True)
            self._shown = text
