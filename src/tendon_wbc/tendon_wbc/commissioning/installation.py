"""`tendon doctor`'s checks of what is installed.

A missing part is a failure only if the settings need it, and otherwise a warning. The plain loop
runs without ROS, but hardware is driven only through `ros2 launch`.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, distributions, version
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from tendon_wbc.commissioning.findings import Finding, pass_or_fail
from tendon_wbc.runtime.settings import Settings

RUNTIMES = ("onnxruntime", "mujoco")
ROS_DISTRIBUTION = "jazzy"
OLDER_DISTRIBUTIONS = ("foxy", "galactic", "humble", "iron")
MIN_RCLPY = Version("7.1.4")
"""The first release with `EventsExecutor`, on which the nodes run."""
RKNN_LIBRARY = Path("/usr/lib/librknnrt.so")
RKNN_PACKAGE = "rknn-toolkit-lite2"
REBUILD = "run `make board` or `make setup`, and then `colcon build`"


def check_installation(settings: Settings) -> Iterator[Finding]:
    """Yield a finding for each part of the installation that these settings may use."""
    for finding in (_interpreter(), _distribution(), _rclpy(), _messages()):
        yield finding if settings.hardware else _as_warning(finding)
    yield _launcher()
    yield from map(_runtime, RUNTIMES)
    if settings.backend == "rknn":
        yield _rknn_runtime()
    elif RKNN_LIBRARY.exists() or _installed_version(RKNN_PACKAGE):
        yield _as_warning(_rknn_runtime())


def _as_warning(finding: Finding) -> Finding:
    if finding.status != "failed":
        return finding
    return Finding(finding.check, "warning", finding.detail)


def _interpreter() -> Finding:
    """Check that the nodes that colcon installed run on a Python that has their dependencies."""
    detail = f"Python {platform.python_version()} at {sys.executable}"
    bridge = _installed_bridge()
    if bridge is None:
        return Finding("interpreter", "ok", detail)
    with bridge.open(errors="replace") as script:
        node_python = script.readline().removeprefix("#!").strip()
    cause = None
    try:
        command = [*node_python.split(), "-c", f"import pydantic, {', '.join(RUNTIMES)}"]
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            cause = f"the nodes run on {node_python}, which lacks their dependencies: {REBUILD}"
    except OSError:
        cause = f"the nodes were built for {node_python}, which no longer exists: {REBUILD}"
    return pass_or_fail("interpreter", cause, f"{detail}; the nodes run on {node_python}")


def _installed_bridge() -> Path | None:
    """Return the bridge's executable in the sourced workspace, if there is one."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    candidates = (Path(prefix, "lib", "tendon_wbc_ros", "motor_bridge") for prefix in prefixes)
    return next((path for path in candidates if path.is_file()), None)


def _distribution() -> Finding:
    check, name = "distribution", os.environ.get("ROS_DISTRO")
    if name == ROS_DISTRIBUTION:
        return Finding(check, "ok", "ROS 2 Jazzy")
    if name in OLDER_DISTRIBUTIONS:
        reason = "its rclpy has no EventsExecutor"
        return Finding(check, "failed", f"{name} is not supported, because {reason}: use Jazzy")
    if name:
        return Finding(check, "warning", f"{name} is untested: the nodes are written for Jazzy")
    if _installed_version("ros-jazzy-rclpy"):
        return Finding(check, "ok", "ROS 2 Jazzy, from community wheels")
    return Finding(check, "warning", "no ROS 2 is sourced: source /opt/ros/jazzy/setup.bash")


def _rclpy() -> Finding:
    """Check rclpy's version, and that its compiled part was built for this Python."""
    if not find_spec("rclpy"):
        # The `droidup` driver can be commissioned and checked without ROS.
        return Finding("rclpy", "warning", f"not installed: source ROS 2 Jazzy, {REBUILD}")
    installed = _installed_version("rclpy")
    if installed and installed < MIN_RCLPY:
        cause = f"is {installed}, and the nodes need {MIN_RCLPY} or later: upgrade ROS 2 Jazzy"
        return Finding("rclpy", "failed", cause)
    command = [sys.executable, "-c", "import rclpy.experimental.events_executor"]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    if probe.returncode != 0:
        errors = re.findall(r"^\w*Error: (.*)", probe.stderr, re.MULTILINE)
        reason = errors[-1] if errors else f"exit status {probe.returncode}"
        cause = (
            f"does not load on {sys.executable} ({reason}): source ROS 2 Jazzy, run `make clean`, "
            f"{REBUILD}"
        )
        return Finding("rclpy", "failed", cause)
    return Finding("rclpy", "ok", str(installed or "installed"))


def _messages() -> Finding:
    if find_spec("tendon_wbc_msgs"):
        return Finding("tendon_wbc_msgs", "ok", "installed")
    return Finding("tendon_wbc_msgs", "warning", f"not installed: {REBUILD}")


def _launcher() -> Finding:
    """Look for the `ros2` command, which may run on another interpreter than this one."""
    if not shutil.which("ros2"):
        detail = "not installed: it needs a full ROS 2 Jazzy; `tendon-graph` runs without"
        return Finding("ros2 launch", "warning", detail)
    if _installed_bridge() is None:
        detail = "cannot find the nodes: run `colcon build`, and source install/setup.bash"
        return Finding("ros2 launch", "warning", detail)
    return Finding("ros2 launch", "ok", "installed, and the workspace is sourced")


def _runtime(name: str) -> Finding:
    """Check a library's version against our requirement.

    A colcon build's record of this package has no requirements, so all its records are searched.
    """
    installed = _installed_version(name)
    if installed is None:
        return Finding(name, "failed", f"not installed for {sys.executable}: {REBUILD}")
    records = distributions(name="tendon-wbc")
    for requirement in (Requirement(text) for record in records for text in record.requires or []):
        if requirement.name == name and not requirement.specifier.contains(installed):
            return Finding(name, "failed", f"is {installed}: install {requirement}")
    return Finding(name, "ok", str(installed))


def _rknn_runtime() -> Finding:
    """Check that the NPU's C library is installed, and is as new as its Python package."""
    check, package = "librknnrt", _installed_version(RKNN_PACKAGE)
    if package is None:
        cause = f"the back end rknn needs {RKNN_PACKAGE}: run `make board` on an RK3588"
        return Finding(check, "failed", cause)
    needed = Version(f"{package.major}.{package.minor}")
    remedy = f"install version {needed} or later from Rockchip's rknn-toolkit2 repository"
    try:
        stated = re.search(rb"librknnrt version: (\d+(?:\.\d+)+)", RKNN_LIBRARY.read_bytes())
    except OSError as error:
        return Finding(check, "failed", f"{RKNN_LIBRARY}: {error.strerror}: {remedy}")
    if stated is None:
        return Finding(check, "warning", f"{RKNN_LIBRARY} states no version; it needs {needed}")
    library = Version(stated[1].decode())
    if library < needed:
        return Finding(check, "failed", f"is {library}: {remedy}")
    return Finding(check, "ok", str(library))


def _installed_version(distribution: str) -> Version | None:
    try:
        return Version(version(distribution))
    except PackageNotFoundError:
        return None
