"""These tests run against an installed package. In a checkout, set PYTHONPATH=python and LENTO_PROGRAM=build/lento."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from lento._program import program

CommandLine = Callable[..., dict[str, Any]]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LENTO_PROGRAM", str(Path(program()).resolve()))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")  # a card would change the last digits
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli() -> CommandLine:
    """Run the program as a user of the shell does, and return its JSON."""

    def run(line: str) -> dict[str, Any]:
        done = subprocess.run([program(), *line.split(), "--json"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def series() -> np.ndarray:
    """600 rows of five mixed signals, some slower than others."""
    rng = np.random.default_rng(0)
    waves = np.sin(np.outer(np.arange(600), [0.03, 0.11, 0.37, 0.9, 2.0]))
    return (waves + 0.1 * rng.normal(size=waves.shape)) @ rng.normal(size=(5, 5)) + 3


@pytest.fixture
def classes() -> tuple[np.ndarray, np.ndarray]:
    """300 rows of six columns. Class k has more variance in column k."""
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(300) % 3)
    return rng.normal(size=(300, 6)) * (1 + 5 * np.eye(6)[y]), y


@pytest.fixture
def trials() -> tuple[np.ndarray, np.ndarray]:
    """40 trials x 4 channels x 50 steps. The class "right" has more variance in channel 1."""
    rng = np.random.default_rng(2)
    k = np.arange(40) % 2
    return rng.normal(size=(40, 4, 50)) * (1 + np.outer(k, [0, 1, 0, 0]))[:, :, None], np.array(["left", "right"])[k]
