"""A model file, held in memory. docs/reference/models.md describes its contents."""

import io
import json
import os
import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._npy import Array


@dataclass(frozen=True)
class Model:
    content: bytes
    meta: dict[str, Any]

    @classmethod
    def parse(cls, content: bytes) -> "Model":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return cls(content, json.loads(archive.read("meta.json")))

    def arrays(self) -> dict[str, Array]:
        with np.load(io.BytesIO(self.content)) as archive:
            return {name: archive[name] for name in archive.files if name != "meta.json"}

    @property
    def layout(self) -> dict[str, Any]:
        """How the training data was read."""
        return self.meta.get("data") or {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, whole or not at all."""
        target = Path(path).resolve()
        partial = target.with_name(f".lento-{uuid.uuid4().hex}.tmp")
        try:
            with partial.open("xb") as file:
                file.write(self.content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            partial.unlink(missing_ok=True)
