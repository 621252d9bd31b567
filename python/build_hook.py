"""Hatchling's hook: it puts the program into the wheel, and tags the wheel by what that program needs.

pip compiles the program with Go. `make wheel` has compiled it already, in the folder that LENTO_WHEEL_FROM names.
"""

import email
import os
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]
RELEASE_VARIABLE = "github.com/lento/lento/internal/base/version.release"
# Go 1.26 needs macOS 12.
TAGS = {
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
    ("windows", "amd64"): "win_amd64",
    ("windows", "arm64"): "win_arm64",
}
LINUX_MACHINES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "ppc64le", "riscv64": "riscv64"}
OLDEST_GLIBC = 17  # the minor version of the oldest tag that exists for all those machines


def release(root: Path = ROOT) -> str:
    """Return the program's version, as dist.mk does."""
    if given := os.environ.get("LENTO_VERSION"):
        return given
    if (root / "PKG-INFO").exists():  # a source distribution
        return email.message_from_bytes((root / "PKG-INFO").read_bytes())["Version"] or "devel"
    if not (root / ".git").exists() or not shutil.which("git"):
        return "devel"
    describe = ["git", "describe", "--tags", "--always", "--dirty"]
    return subprocess.run(describe, cwd=root, capture_output=True, text=True).stdout.strip() or "devel"


def package_version(release: str) -> str:
    """Spell a version as Python does: v1.2.0-3-gabc is 1.2.0+3.gabc, and a bare commit abc is 0.0.0+abc."""
    numbered = re.match(r"v?(\d+(?:\.\d+)+)(.*)", release)
    public, rest = numbered.groups() if numbered else ("0.0.0", release)
    local = ".".join(re.findall(r"[a-z0-9]+", rest.lower()))
    return f"{public}+{local}" if local else public


def glibc_versions(program: bytes) -> list[int]:
    """Return the minor versions of glibc whose symbols a 64-bit, little-endian ELF program asks for."""
    needed_versions = 0x6FFFFFFE  # the type of the section .gnu.version_r
    (table,) = struct.unpack_from("<Q", program, 0x28)
    entry_size, count = struct.unpack_from("<HH", program, 0x3A)
    # Each section's type, offset, size, and the section that holds its names.
    sections = [struct.unpack_from("<4xI16xQQI", program, table + i * entry_size) for i in range(count)]
    names = [sections[link] for kind, _, _, link in sections if kind == needed_versions]
    text = b"".join(program[offset : offset + size] for _, offset, size, _ in names)
    return [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", text)]


def platform_tag(program: Path, system: str, machine: str) -> str:
    if (system, machine) in TAGS:
        return TAGS[system, machine]
    if system != "linux" or machine not in LINUX_MACHINES:
        raise RuntimeError(f"lento has no wheel for {system} on {machine}")
    content = program.read_bytes()
    if b"/ld-musl-" in content[:4096]:  # the name of the loader
        return f"linux_{LINUX_MACHINES[machine]}"
    return f"manylinux_2_{max([OLDEST_GLIBC, *glibc_versions(content)])}_{LINUX_MACHINES[machine]}"


class ProgramHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(os.environ.get("LENTO_WHEEL_FROM") or self._compile(self._scratch.name))
        system, machine = self._go("env", "GOOS", "GOARCH").split()
        program = folder / ("lento.exe" if system == "windows" else "lento")
        build_data["shared_scripts"][str(program)] = program.name
        build_data["pure_python"], build_data["tag"] = False, f"py3-none-{platform_tag(program, system, machine)}"
        if (folder / "NOTICES").exists():
            build_data["extra_metadata"][str(folder / "NOTICES")] = "NOTICES"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _compile(self, folder: str) -> str:
        """Build for this machine. On Linux that includes the GPU path, if there is a C compiler."""
        flags = f"-s -w -X {RELEASE_VARIABLE}={release()}"
        self._go("build", "-trimpath", "-buildvcs=false", "-ldflags", flags, "-o", folder + os.sep, "./cmd/lento")
        return folder

    def _go(self, *args: str) -> str:
        go = shutil.which(os.environ.get("GO", "go"))
        if go is None:
            raise RuntimeError("building lento needs Go, from https://go.dev/dl; or else install one of its wheels")
        return subprocess.run([go, *args], cwd=self.root, stdout=subprocess.PIPE, text=True, check=True).stdout
