"""The build backend (PEP 517): it puts the program into the wheel, and tags the wheel by what that program needs.

It needs only the standard library, so `pip install .` works on a machine that reaches no index of packages.
pip compiles the program with Go. `make wheel` has compiled it already, and runs: build_backend.py FOLDER DESTINATION
"""

import base64
import email
import hashlib
import io
import os
import re
import shutil
import stat
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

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


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return _compile_and_pack(_package_files(), Path(wheel_directory))


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return _compile_and_pack({"lento.pth": os.fsencode(ROOT / "python")}, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Pack the files that git tracks."""
    name, metadata = f"lento-{package_version(release())}", _metadata()
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
        for path in _output("git", "ls-files", "-z").split("\0")[:-1]:
            archive.add(ROOT / path, f"{name}/{path}")
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return f"{name}.tar.gz"


def _compile_and_pack(files: Mapping[str, bytes], destination: Path) -> str:
    """Build for this machine. On Linux that includes the GPU path, if there is a C compiler."""
    flags = f"-s -w -X {RELEASE_VARIABLE}={release()}"
    with tempfile.TemporaryDirectory() as folder:
        _go("build", "-trimpath", "-buildvcs=false", "-ldflags", flags, "-o", folder + os.sep, "./cmd/lento")
        return _pack(files, Path(folder), destination)


def _pack(files: Mapping[str, bytes], folder: Path, destination: Path) -> str:
    """Write the wheel of these files and of the program in the folder, and return its name."""
    system, machine = _go("env", "GOOS", "GOARCH").split()
    program = folder / ("lento.exe" if system == "windows" else "lento")
    name, tag = f"lento-{package_version(release())}", f"py3-none-{platform_tag(program, system, machine)}"
    script, info = f"{name}.data/scripts/{program.name}", f"{name}.dist-info"
    licences = [path for path in (ROOT / "LICENSE", folder / "NOTICES") if path.exists()]
    contents = {
        **files,
        script: program.read_bytes(),
        **{f"{info}/licenses/{path.name}": path.read_bytes() for path in licences},
        f"{info}/METADATA": _metadata(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: lento\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = [f"{path},sha256={_digest(content)},{len(content)}\n" for path, content in contents.items()]
    contents[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(destination / f"{name}-{tag}.whl", "w") as wheel:
        for path, content in contents.items():
            entry = zipfile.ZipInfo(path)  # it has a fixed date, so that equal files give equal wheels
            entry.external_attr = (stat.S_IFREG | (0o755 if path == script else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"{name}-{tag}.whl"


def _package_files() -> dict[str, bytes]:
    package = ROOT / "python" / "lento"
    return {f"lento/{path.name}": path.read_bytes() for path in [*sorted(package.glob("*.py")), package / "py.typed"]}


def _metadata() -> bytes:
    """Return the core metadata of the table [project] in pyproject.toml."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {package_version(release())}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", (ROOT / project["readme"]).read_text(encoding="utf-8")]).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def _go(*args: str) -> str:
    go = shutil.which(os.environ.get("GO", "go"))
    if go is None:
        raise RuntimeError("building lento needs Go, from https://go.dev/dl; or else install one of its wheels")
    return _output(go, *args)


def _output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    print(Path(sys.argv[2], _pack(_package_files(), Path(sys.argv[1]), Path(sys.argv[2]))))
