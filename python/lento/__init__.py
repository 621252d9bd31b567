"""Slow Feature Analysis and Supervised Quadratic Feature Analysis, as scikit-learn estimators.

The program lento, which comes with this package, does all the work, on the CPU or a GPU. Models are its own files.
"""

import importlib.metadata

from ._commands import heuristics, load, run
from ._messages import LentoError, LentoWarning
from ._monitor import Monitor
from ._slow import HSFA, SFA, TICA
from ._sqfa import SQFA

__all__ = ["HSFA", "SFA", "SQFA", "TICA", "LentoError", "LentoWarning", "Monitor", "heuristics", "load", "run"]

try:
    __version__ = importlib.metadata.version("lento")
except importlib.metadata.PackageNotFoundError:  # it runs from a checkout
    __version__ = "devel"
