"""TWIST2's public G1 tracker, imported and evaluated on the rigid plant and on cables.

    python test/benchmarks/twist2.py TRACKER.onnx LIBRARY --model g1.xml --out work/twist2

It imports the tracker, records a hanging excitation with the tracker's gains, and fits a mapper.
Every accepted clip of the G1 library is then played from its first state in each condition.
Whatever is already in `--out` is used again.
"""

import argparse
import json
import subprocess
from pathlib import Path

from tendon_wbc.cli import text

FIT_STEPS = 3000
"""With the default of 1000, the mapper oscillates at the waist, and the fit refuses it."""


def command(*words):
    """Run one of our commands, and return its JSON result."""
    return json.loads(subprocess.check_output([*map(str, words), "--json"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tracker", type=Path, help="TWIST2's .onnx file")
    parser.add_argument("library", type=Path, help="a motion library for the G1")
    parser.add_argument("--model", type=Path, required=True, help="the G1's MJCF")
    parser.add_argument("--out", type=Path, required=True, help="a folder for what it makes")
    parser.add_argument("--jobs", default="1", help="the number of processes that evaluate")
    arguments = parser.parse_args()

    policy, bag, unit, mapper = (
        arguments.out / name for name in ("policy", "bag", "unit1.yaml", "mapper")
    )
    g1 = ["--robot", "g1", "--model", arguments.model]
    steps = [
        ["tendon-train", "policy", "import", arguments.tracker, *g1, "--out", policy],
        ["tendon", "excite", *g1, "--policy", policy, "--record", bag],
        ["tendon-train", "calibrate", bag, "--out", unit],
        ["tendon-train", "mapper", "fit", bag, "--steps", FIT_STEPS, "--out", mapper],
    ]
    for words in steps:
        if not words[-1].exists():
            command(*words)

    cables = ["--plant", "tendon", "--calibration", unit, "--mapping"]
    conditions = {
        "rigid": ["--plant", "rigid"],
        "off": [*cables, "off"],
        "feedback": [*cables, "feedback"],
        "on": [*cables, "on", "--mapper", mapper],
    }
    evaluate = ["tendon-train", "policy", "eval", *g1, "--policy", policy, "--jobs", arguments.jobs]
    evaluate += ["--motion", arguments.library, "--split", "all", "--start", "first-state"]
    rows = []
    for name, options in conditions.items():
        summary = command(*evaluate, *options)
        rows.append(
            [
                name,
                f"{summary['completed']}/{summary['trials']}",
                f"{summary['completion']:.1%}",
                text.number(summary["joint_mae"], 3),
                text.number(summary["falls_per_minute"], 2),
            ]
        )
    print(text.table(["condition", "completed", "share", "joint MAE, rad", "falls/min"], rows))


if __name__ == "__main__":
    main()
