"""`make demo`: the simulated X3 walks, squats and dances with Mapping OFF, then ON, recorded."""

import json
import subprocess
import sys
import time
from pathlib import Path

from tendon_wbc.cli import text
from tendon_wbc.signals import PERIOD_S
from tendon_wbc_ros.command import has_ros

MOTIONS = ["walk", "squat", "dance"]


def main() -> int:
    programs = Path(sys.executable).parent
    command = [str(programs / "tendon-graph"), "--lockstep", "--namespace", "demo"]
    if not has_ros():
        print("==> There is no ROS 2 here, so the same stages run in the plain loop.")
        command = [str(programs / "tendon"), "run"]
    folder = Path("bags") / time.strftime("demo-%Y%m%d-%H%M%S")
    results = {}
    for mapping in ("off", "on"):
        print(f"==> Mapping {mapping.upper()}, recording to {folder / mapping}", flush=True)
        options = ["--mapping", mapping, "--record", str(folder / mapping), "--json"]
        options += ["--motion", *MOTIONS]
        done = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=False)
        if done.returncode:
            return done.returncode
        results[mapping] = json.loads(done.stdout)
    print(f"\n{text.conditions(results['off'])}\n\n{text.arms(results)}\n")
    for mapping, result in results.items():
        if not result["completed"]:
            seconds = result["ticks"] * PERIOD_S
            print(f"Mapping {mapping.upper()} failed after {seconds:.1f} s: {result['reason']}.")
    if all(result["completed"] for result in results.values()):
        change = results["on"]["joint_mae"] / results["off"]["joint_mae"] - 1.0
        print(f"Mapping ON changes the joint error by {change:+.0%}.")
    print(f"To watch a run: make setup && .venv/bin/tendon view {folder / 'on'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
