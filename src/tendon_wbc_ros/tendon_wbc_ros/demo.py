"""`make demo`: the simulated X3 through the graph, and then a short series of trials."""

import subprocess
import sys
import time
from pathlib import Path

from tendon_wbc_ros.command import has_ros

MOTIONS = ["--motion", "walk", "squat", "dance"]
SERIES = ["--arms", "off", "on", "rigid", "--repeats", "2"]


def main() -> int:
    programs = Path(sys.executable).parent
    tendon = str(programs / "tendon")
    graph = [str(programs / "tendon-graph"), "--lockstep", "--namespace", "demo"]
    if not has_ros():
        print("==> There is no ROS 2 here, so the same stages run in the plain loop.")
        graph = [tendon, "run"]
    folder = Path("bags") / time.strftime("demo-%Y%m%d-%H%M%S")
    steps = {}
    for mapping in ("off", "on"):
        bag = str(folder / mapping)
        title = f"Walk, squat and dance with Mapping {mapping.upper()}, recorded in {bag}"
        steps[title] = [*graph, *MOTIONS, "--mapping", mapping, "--record", bag]
    trials = str(folder / "trials")
    steps["A short series of trials"] = [tendon, "trials", *MOTIONS, *SERIES, "--out", trials]
    steps["Its report"] = [tendon, "report", trials]
    for title, command in steps.items():
        print(f"\n==> {title}", flush=True)
        if status := subprocess.call(command):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
