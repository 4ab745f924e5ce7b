"""`tendon doctor`'s checks of what is installed."""

from collections.abc import Iterator
from importlib.metadata import distributions, version
from importlib.util import find_spec

from packaging.requirements import Requirement

from tendon_wbc.commissioning.findings import Finding, verdict
from tendon_wbc.runtime.settings import Settings

ROS_PARTS = {
    "rclpy": "source ROS 2 Jazzy, and run `make setup`",
    "tendon_wbc_msgs": "run `make setup`, or `colcon build` and source its install",
    "launch_ros": "`ros2 launch` needs a full ROS 2 Jazzy; `tendon-graph` runs without",
}
RUNTIMES = ("onnxruntime", "mujoco")


def check_installation(settings: Settings) -> Iterator[Finding]:
    """Yield a finding for each part of the installation that these settings need."""
    for name, remedy in ROS_PARTS.items():
        if find_spec(name):
            yield Finding(name, "ok", "installed")
        else:
            yield Finding(name, "warning", f"not installed: {remedy}")
    yield from map(_runtime, RUNTIMES)


def _runtime(name: str) -> Finding:
    """A colcon build's own record of this package has no requirements, so all are searched."""
    listed = (text for own in distributions(name="tendon-wbc") for text in own.requires or [])
    needed = [own for own in map(Requirement, listed) if own.name == name]
    unmet = [own for own in needed if not own.specifier.contains(version(name))]
    return verdict(
        name, f"is {version(name)}: install {unmet[0]}" if unmet else None, version(name)
    )
