"""The program's errors and warnings, reworded for Python."""

import inspect
import re
import warnings
from collections.abc import Mapping


class LentoError(ValueError):
    """The data, an option or the machine does not allow the job. The message names the parameters concerned."""


class MissingFileError(LentoError, FileNotFoundError):
    """A named file does not exist."""


class LentoWarning(UserWarning):
    """Something that may make a result wrong or misleading."""


_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)")
_PHRASES = {
    re.compile(r"; (see 'lento [a-z ]+ --help'|--help after the command lists its flags)$"): "",
    re.compile(r"^unknown flag"): "unknown option",
    re.compile(r"'lento monitor calibrate'"): "calibrate()",
    re.compile(r"/dev/fd/\d+"): "<the file in memory>",
}


def reword(message: str, parameters: Mapping[str, str]) -> str:
    """Spell each flag in a message as its parameter. `parameters` lists those that are not named after their flag."""
    for phrase, replacement in _PHRASES.items():
        message = phrase.sub(replacement, message)
    return _FLAG.sub(lambda flag: f"`{parameters.get(flag[1], flag[1].replace('-', '_'))}`", message)


def warn(message: str) -> None:
    """Issue a LentoWarning, at the line of the user's own code."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] in ("lento", "sklearn"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LentoWarning, stacklevel=level)
