"""Speed and memory of `tendon bag replay`, on a short bag and a long one. Linux only."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TENDON = str(Path(sys.executable).with_name("tendon"))


def measure(seconds: int, folder: Path) -> None:
    """Record a run of this length, replay it, and print the speed and peak memory of the replay."""
    bag = str(folder / str(seconds))
    options = ["--mapping", "on", "--seconds", str(seconds), "--motion", *["walk", "dance"] * 50]
    subprocess.run([TENDON, "run", *options, "--record", bag], check=True, capture_output=True)
    began = time.monotonic()
    with subprocess.Popen(
        [TENDON, "bag", "replay", bag, "--json"], stdout=subprocess.PIPE
    ) as child:
        report = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    wall, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    played = report["ticks"] / 50
    print(
        f"{played:.0f} s: {report['verdict']}, difference {report['max_command_difference']:g}; "
        f"{played / wall:.1f}× real time by the clock, {played / cpu:.1f}× by CPU ({cpu:.2f} s), "
        f"start-up included; {usage.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, nargs="*", default=[30, 300])
    with tempfile.TemporaryDirectory() as scratch:
        for seconds in parser.parse_args().seconds:
            measure(seconds, Path(scratch))
