"""`make demo`: the simulated X3 with Mapping OFF, then ON, both recorded, and the comparison."""

import json
import subprocess
import sys
import time
from pathlib import Path

from tendon_wbc.cli import text
from tendon_wbc_ros.command import has_ros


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
        done = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=False)
        if done.returncode:
            return done.returncode
        results[mapping] = json.loads(done.stdout)
    change = results["on"]["joint_mae"] / results["off"]["joint_mae"] - 1.0
    print(f"\n{text.conditions(results['off'])}\n\n{text.arms(results)}\n")
    print(f"Mapping ON changes the joint error by {change:+.0%}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
