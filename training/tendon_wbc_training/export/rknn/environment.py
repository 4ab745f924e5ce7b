"""rknn-toolkit2's own Python environment, made once in the user's cache folder."""

import fcntl
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, cache_folder, sha256_text

TOOLKIT = "rknn-toolkit2==2.5.0"
PACKAGES = (
    TOOLKIT,
    "numpy==1.26.4",
    "onnx==1.18.0",
    "onnxruntime==1.26.0",
    "protobuf==4.25.4",
    "psutil==7.2.2",
    "ruamel.yaml==0.19.1",
    "scipy==1.17.1",
    "setuptools==80.9.0",
    "tqdm==4.70.2",
    "typing_extensions==4.16.0",
)
"""All that the toolkit imports, except torch and OpenCV, for which worker.py has stand-ins."""
PYTHON_VERSIONS = ("3.12", "3.11")


def toolkit_python() -> Path:
    """Return the environment's interpreter. The first call installs the environment."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise InputError(
            f"{TOOLKIT} runs on Linux, x86_64 or aarch64, and this is {platform.system()} on "
            f"{platform.machine()}; convert on such a machine, and copy the model's folder"
        )
    base = _base_python()
    folder = cache_folder() / f"rknn-{sha256_text(repr((str(base), PACKAGES)))[:12]}"
    python = folder / "bin" / "python"
    if not python.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / "rknn.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not python.exists():
                _install(base, folder)
    return python


def _base_python() -> Path:
    """Return this interpreter if the toolkit is built for it, or else one on the PATH."""
    running_version = ".".join(platform.python_version_tuple()[:2])
    if running_version in PYTHON_VERSIONS:
        return Path(sys.executable).resolve()
    for version in PYTHON_VERSIONS:
        if path := shutil.which(f"python{version}"):
            return Path(path).resolve()
    raise InputError(
        f"{TOOLKIT} needs Python {' or '.join(PYTHON_VERSIONS)}, and this is {running_version}; "
        f"put a python{PYTHON_VERSIONS[0]} on the PATH"
    )


def _install(base: Path, folder: Path) -> None:
    """Build the environment in a scratch folder, and rename it once it is whole.

    Renaming breaks an environment's scripts, but not its `python`, which is all we use.
    """
    print(f"Installing {TOOLKIT} in {folder}, once.", file=sys.stderr, flush=True)
    with atomic_create(folder) as scratch:
        _run_module(base, ["venv", str(scratch)], folder)
        options = ["--no-deps", "--no-compile", "--only-binary=:all:"]
        _run_module(scratch / "bin/python", ["pip", "install", *options, *PACKAGES], folder)


def _run_module(python: Path, arguments: list[str], folder: Path) -> None:
    """Run `python -m`, as a step of setting up the folder. A failure quotes its error lines."""
    result = subprocess.run([python, "-I", "-m", *arguments], capture_output=True, text=True)
    if result.returncode:
        lines = (result.stdout + result.stderr).splitlines()
        errors = [line for line in lines if line.lower().startswith("error")]
        output = " ".join(" ".join(errors or lines[-8:]).split())
        raise InputError(f"{folder}: cannot be set up, since {arguments[0]} failed: {output}")
