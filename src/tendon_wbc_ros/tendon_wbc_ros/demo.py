"""`make demo`, which runs the simulated X3 through the graph, and then a short series of trials."""

import json
import subprocess
import sys
import time
from pathlib import Path

from tendon_wbc_ros.command import has_ros

MOTION_OPTIONS = ["--motion", "walk", "squat", "dance"]
# Both mappings usually complete these gentle motions, so the test is of how closely they track.
SERIES_OPTIONS = ["--arms", "off", "on", "rigid", "--repeats", "3", "--test", "joint-error"]
TENDON = str(Path(sys.executable).with_name("tendon"))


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
    return _report(folder)


def _commands(folder: Path, uses_ros: bool) -> dict[str, list[str]]:
    """Return each command line by its title. What they write goes in `folder`."""
    graph = [f"{TENDON}-graph", "--lockstep", "--namespace", "demo"]
    play = graph if uses_ros else [TENDON, "run"]
    commands = {}
    for mapping in ("off", "on"):
        bag = str(folder / mapping)
        title = f"Walk, squat and dance with Mapping {mapping.upper()}, recorded in {bag}"
        commands[title] = [*play, *MOTION_OPTIONS, "--mapping", mapping, "--record", bag]
    options = [*MOTION_OPTIONS, *SERIES_OPTIONS, "--no-bags", "--out", str(folder / "trials")]
    title = "A short series of trials with pushes: OFF, ON, and the same robot with no cables"
    commands[title] = [TENDON, "trials", *options]
    return commands


def _report(folder: Path) -> int:
    """Write the trials' report, print its verdict and what to look at, and return the status."""
    print("\n==> The verdict", flush=True)
    command = [TENDON, "report", str(folder / "trials"), "--json"]
    process = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if process.returncode:
        return process.returncode
    report = json.loads(process.stdout)
    print(
        f"{report['conclusion']}\n\n"
        f"Open the report in a browser:\n  {Path(report['out'], 'report.html').resolve()}\n"
        "Watch OFF beside ON:\n"
        f"  source .venv/bin/activate\n  tendon view {folder / 'off'} {folder / 'on'}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
