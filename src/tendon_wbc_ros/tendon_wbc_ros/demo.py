"""`make demo`, which runs the simulated X3 through the graph, and then a short series of trials."""

import subprocess
import sys
import time
from pathlib import Path

from tendon_wbc_ros.command import has_ros

MOTION_OPTIONS = ["--motion", "walk", "squat", "dance"]
SERIES_OPTIONS = [*MOTION_OPTIONS, "--arms", "off", "on", "rigid", "--repeats", "2"]


def main() -> int:
    """Run the demo's commands until one fails, and return its exit status."""
    uses_ros = has_ros()
    if not uses_ros:
        print("==> There is no ROS 2 here, so the same stages run in the plain loop.")
    folder = Path("bags") / time.strftime("demo-%Y%m%d-%H%M%S")
    for title, command in _commands(folder, uses_ros).items():
        print(f"\n==> {title}", flush=True)
        if status := subprocess.call(command):
            return status
    return 0


def _commands(folder: Path, uses_ros: bool) -> dict[str, list[str]]:
    """Return each command line by its title. What they write goes in `folder`."""
    bin_folder = Path(sys.executable).parent
    tendon = str(bin_folder / "tendon")
    if uses_ros:
        play = [str(bin_folder / "tendon-graph"), "--lockstep", "--namespace", "demo"]
    else:
        play = [tendon, "run"]
    commands = {}
    for mapping in ("off", "on"):
        bag = str(folder / mapping)
        title = f"Walk, squat and dance with Mapping {mapping.upper()}, recorded in {bag}"
        commands[title] = [*play, *MOTION_OPTIONS, "--mapping", mapping, "--record", bag]
    series = str(folder / "trials")
    commands["A short series of trials"] = [tendon, "trials", *SERIES_OPTIONS, "--out", series]
    commands["Its report"] = [tendon, "report", series]
    return commands


if __name__ == "__main__":
    sys.exit(main())
