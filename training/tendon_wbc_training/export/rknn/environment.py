"""rknn-toolkit2's own Python environment, made once in the user's cache folder."""

import fcntl
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tendon_wbc.errors import InputError
from tendon_wbc.files import cache_folder, created, sha256_text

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
"""All that it imports, but for torch and OpenCV: see the worker."""
PYTHONS = ("3.12", "3.11")


def toolkit_python() -> Path:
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
                _make(base, folder)
    return python


def _base_python() -> Path:
    """This one if the toolkit is built for it, or else one on the PATH."""
    own = ".".join(platform.python_version_tuple()[:2])
    if own in PYTHONS:
        return Path(sys.executable).resolve()
    for version in PYTHONS:
        if found := shutil.which(f"python{version}"):
            return Path(found).resolve()
    raise InputError(
        f"{TOOLKIT} needs Python {' or '.join(PYTHONS)}, and this is {own}; "
        f"put a python{PYTHONS[0]} on the PATH"
    )


def _make(base: Path, folder: Path) -> None:
    """Renaming breaks an environment's scripts, but not its `python`, which is all we use."""
    print(f"Installing {TOOLKIT} in {folder}, once.", file=sys.stderr, flush=True)
    with created(folder) as scratch:
        install = ["pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:", *PACKAGES]
        for python, words in ((base, ["venv", str(scratch)]), (scratch / "bin/python", install)):
            done = subprocess.run([python, "-I", "-m", *words], capture_output=True, text=True)
            if done.returncode:
                lines = (done.stdout + done.stderr).splitlines()
                errors = [line for line in lines if line.lower().startswith("error")]
                said = " ".join(" ".join(errors or lines[-8:]).split())
                raise InputError(f"{folder}: cannot be set up, since {words[0]} failed: {said}")
