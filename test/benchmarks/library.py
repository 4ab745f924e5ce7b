"""Time and memory of opening and sampling synthetic libraries of 0.4 and 4 million frames.

    python test/benchmarks/library.py     (needs 4.5 GB in the temporary folder)

If the library is not loaded, ten times the frames costs about the same.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tendon_wbc import shipped
from tendon_wbc.files import read_yaml
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.robot.description import Robot
from tendon_wbc_training.motions.library import shards
from tendon_wbc_training.motions.library.manifest import ClipRecord, LibraryRules
from tendon_wbc_training.motions.library.reader import Library
from tendon_wbc_training.motions.screening import ScreeningThresholds

ROBOT = Robot.load(shipped.ROBOTS.locate("x3"))
CLIP_FRAMES, DISTINCT_CLIPS, SAMPLES = 1000, 50, 2000


def synthesise(folder, frames):
    """Write a library of random numbers, packed by the code that packs real clips."""
    rng = np.random.default_rng(0)
    thresholds = read_yaml(ScreeningThresholds, shipped.SHARE / "config" / "screening.yaml")
    rules = LibraryRules(robot=ROBOT.name, robot_sha256="", screening=thresholds)
    shapes = [(len(ROBOT.joints),)] * 2 + [(len(ROBOT.links), width) for width in (3, 4, 3, 3)]
    digests = []
    for index in range(DISTINCT_CLIPS):
        values = [rng.random((CLIP_FRAMES, *shape), dtype=np.float32) for shape in shapes]
        arrays = dict(zip(FIELDS, values, strict=True))
        np.savez(folder / f"{index}.npz", **arrays)
        digests.append(shards.rows_sha256(shards.rows_from_arrays(arrays)))
    records = []
    for index in rng.integers(DISTINCT_CLIPS, size=frames // CLIP_FRAMES):
        source_sha256 = rng.bytes(32).hex()
        labels = dict.fromkeys(["source", "made_by", "group", "licence"], "synthetic")
        clip = {"file": f"{index}.npz", "sha256": digests[index], "frames": CLIP_FRAMES}
        source = {
            "source_sha256": source_sha256,
            "options": {},
            "split": rules.split_of(source_sha256),
        }
        records.append(ClipRecord(accepted=True, **labels, **clip, **source))
    shards.pack_library(folder, ROBOT, rules, records)


def peak_mb():
    """Return the peak resident memory of this process, mapped files included."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1000


def measure(folder):
    """Return the time and memory that it takes to open a library and read random windows."""
    before = peak_mb()
    began = time.perf_counter()
    library = Library(folder, ROBOT)
    opened = time.perf_counter()
    for window in np.random.default_rng(0).choice(library.select("train"), SAMPLES):
        library.read(window)
    return {
        "on disk, MB": sum(file.stat().st_size for file in folder.glob("shards/*")) / 1e6,
        "open, ms": 1000 * (opened - began),
        "a window, ms": 1000 * (time.perf_counter() - opened) / SAMPLES,
        "peak memory, MB": peak_mb(),
        "of which added, MB": peak_mb() - before,
    }


def main():
    results = []
    for frames in (400_000, 4_000_000):
        with tempfile.TemporaryDirectory() as folder:
            synthesise(Path(folder), frames)
            results.append(json.loads(subprocess.check_output([sys.executable, __file__, folder])))
    print(f"{'':20}{'0.4 M':>10}{'4 M':>10}{'ratio':>8}")
    for name, small in results[0].items():
        large = results[1][name]
        print(f"{name:20}{small:10.2f}{large:10.2f}{large / max(small, 0.01):8.2f}")


if __name__ == "__main__":
    if len(sys.argv) > 1:  # `main` measures each library in a fresh process.
        print(json.dumps(measure(Path(sys.argv[1]))))
    else:
        main()
