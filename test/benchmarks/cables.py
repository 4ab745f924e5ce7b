"""From excitation to paired trials, on cables that are unlike the mapper's own model.

    python test/benchmarks/cables.py plants OUT VALIDATION
    python test/benchmarks/cables.py random OUT VALIDATION
    python test/benchmarks/cables.py g1 OUT POLICY MJCF

`plants` takes the shipped plants, `random` twelve between `mild` and `harsh`, and `g1` five G1s
under an imported policy. VALIDATION is a library of clips. Everything is done with the commands
that a user would type, and the same call finishes a run that was stopped.
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from tendon_wbc import shipped
from tendon_wbc.files import write_yaml
from tendon_wbc_training.tracking.evaluation import select_clips

PLANTS = ("realistic", "tendon", "nonlinear", "harsh")
FEEDBACK_GAINS = (0.7, 0.8, 0.9, 1.0)
DIFFERENTIALS = [
    ("waist", "waist_roll_joint", "waist_yaw_joint"),
    ("left_arm", "left_wrist_pitch_joint", "left_wrist_yaw_joint"),
    ("right_arm", "right_wrist_pitch_joint", "right_wrist_yaw_joint"),
]
EXCITATION_SEED, TUNING_SEED = 1_000_000, 100_000
ALL_ARMS = ("off", "feedback", "on", "rigid")


def command(*words):
    """Run one of our commands, and return its JSON, or its error message."""
    process = subprocess.run([*map(str, words), "--json"], capture_output=True, text=True)
    return process.stderr.strip() if process.returncode else json.loads(process.stdout)


def side_by_side(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


class Unit:
    """One simulated robot, with the folder of its recording, calibration, mapper and trials."""

    def __init__(self, folder, *options):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.options = folder, options
        self.bag, self.mapper = folder / "bag", folder / "mapper"
        self.calibration = folder / "calibration.yaml"

    def calibrate(self):
        if not self.calibration.exists():
            command(
                "tendon", "excite", *self.options, "--seed", EXCITATION_SEED, "--record", self.bag
            )
            command("tendon-train", "calibrate", self.bag, "--out", self.calibration)

    def fit(self):
        self.calibrate()
        if not (self.folder / "fit.json").exists():
            began = time.monotonic()
            result = command("tendon-train", "mapper", "fit", self.bag, "--out", self.mapper)
            (self.folder / "fit.json").write_text(json.dumps(result))
            outcome = result if isinstance(result, str) else "written"
            print(f"{self.folder.name}: {time.monotonic() - began:.0f} s, {outcome}", flush=True)

    def adapt(self, other):
        self.calibrate()
        if other.mapper.exists() and not self.mapper.exists():
            options = ["--mapper", other.mapper, "--calibration", self.calibration]
            command("tendon-train", "mapper", "adapt", *options, "--out", self.mapper)

    def trials(self, name, arms, *options):
        """Run a series, and return its analysis. Without a mapper, `on` is left out."""
        out = self.folder / name
        if self.mapper.exists() and "on" in arms:
            options = (*options, "--mapper", self.mapper)
        else:
            arms = [arm for arm in arms if arm != "on"]
        options = (*self.options, "--calibration", self.calibration, *options, "--no-bags")
        resume = ["--resume"] if out.exists() else []
        result = command("tendon", "trials", "--arms", *arms, *options, "--out", out, *resume)
        assert not isinstance(result, str), result
        return command("tendon", "report", out)

    def compare(self, arms, *options):
        """Run the series that is judged, and print it."""
        analysis = self.trials("trials", arms, *options)
        print(self.folder.name)
        for arm, row in analysis["arms"].items():
            print(f"  {arm}: {row['completed']} of {row['trials']}, {row['joint_mae']:.4f} rad")
        for row in analysis["recovered"]:
            low, high = row["joint_mae_interval"] or (np.nan, np.nan)
            share = f"{row['joint_mae'] or np.nan:.1%} [{low:.1%}, {high:.1%}]"
            print(f"  {row['arm']} wins back {share} of the extra error of {row['baseline']}")
        results = [json.loads(path.read_text()) for path in self.folder.glob("trials/*/*/*.json")]
        trips = [row["reason"] for row in results if "cable" in str(row.get("reason"))]
        print(f"  cable trips: {trips}", flush=True)


def x3_variant(path, gain=0.8, differentials=False):
    """Write the X3's YAML with this gain of `feedback`, and return the path."""
    source = shipped.ROBOTS.locate("x3")
    robot = YAML(typ="safe").load(source)
    robot["model"] = str(source.with_name(robot["model"]))
    robot["feedback"]["gain"] = gain
    for chain, first, second in DIFFERENTIALS if differentials else []:
        coupling = robot["chains"][chain].setdefault("coupling", {})
        coupling.setdefault(first, {})[second] = 1.0
        coupling.setdefault(second, {})[first] = -1.0
    write_yaml(robot, path)
    return path


def tuned_robot(unit, motions, differentials):
    """Return the robot whose `feedback` has the least joint error on these motions."""
    scores = {}
    for gain in FEEDBACK_GAINS:
        robot = x3_variant(unit.folder / f"x3-{gain}.yaml", gain, differentials)
        options = ["--robot", robot, "--motion", *motions, "--repeats", 1, "--seed", TUNING_SEED]
        row = unit.trials(f"tuning-{gain}", ["feedback"], *options)["arms"]["feedback"]
        scores[robot] = row["joint_mae"]
    return min(scores, key=scores.get)


def motions_of(library):
    """Return the 63 motions that are judged, and 15 for tuning that share no captured clip."""
    clips = sorted(case.path for case in select_clips([Path(library)], "all"))
    judged = [clips[k * len(clips) // 60] for k in range(60)]
    others = [clip for clip in clips if clip not in judged]
    generated = ["walk", "squat", "dance"]
    return generated + judged, generated + others[:: len(others) // 12][:12]


def shipped_plants(out, library):
    judged, tuning = motions_of(library)
    first, second = (
        {name: Unit(out / f"{name}-{k}", "--plant", name, "--unit", k) for name in PLANTS}
        for k in (1, 2)
    )
    robot = x3_variant(out / "x3-differentials.yaml", differentials=True)
    first["differentials"] = Unit(out / "differentials-1", "--plant", "realistic", "--robot", robot)
    side_by_side(
        lambda prepare: prepare(),
        [unit.fit for unit in first.values()] + [unit.calibrate for unit in second.values()],
    )
    for name, unit in first.items():
        robot = tuned_robot(unit, tuning, differentials=name == "differentials")
        print(f"{name}: `feedback` is tuned as {robot.name}")
        options = ["--robot", robot, "--motion", *judged, "--repeats", 2]
        unit.compare(ALL_ARMS, *options)
        if name in second:
            second[name].adapt(unit)
            second[name].compare(ALL_ARMS, *options)


def random_plant(path, rng):
    """Write a plant each of whose sizes is drawn between that of `mild` and that of `harsh`."""
    mild, harsh = (YAML(typ="safe").load(shipped.PLANTS.locate(name)) for name in ("mild", "harsh"))
    # Ideal drives have no speed limit, and ideal encoders no resolution, so these stand for them.
    mild["drive_effects"] = {"torque_speed": [30.0, 40.0]}
    mild["sensor_effects"] = {"encoder_bits": 16}
    for group in ("cables", "cable_effects", "drive_effects", "sensor_effects"):
        for key, worst in harsh[group].items():
            best = np.array(mild.get(group, {}).get(key, 0.0))
            size = (best + rng.uniform() * (np.array(worst) - best)).tolist()
            harsh[group][key] = round(size) if key == "encoder_bits" else size
    write_yaml(harsh, path)
    return path


def random_plants(out, library):
    rng, (judged, _) = np.random.default_rng(0), motions_of(library)
    units = [
        Unit(
            out / f"random-{k}", "--plant", random_plant(out / f"random-{k}.yaml", rng), "--unit", k
        )
        for k in range(1, 13)
    ]
    side_by_side(Unit.fit, units)
    for unit in units:
        unit.compare(["feedback", "on"], "--motion", *judged[:3], *judged[3::2], "--repeats", 1)


def g1_units(out, policy, mjcf):
    robot = ["--robot", "g1", "--model", mjcf, "--policy", policy]
    units = [Unit(out / f"g1-{k}", *robot, "--unit", k) for k in range(41, 46)]
    side_by_side(Unit.fit, units)
    for unit in units:
        unit.compare(["feedback", "on"], "--repeats", 20)


if __name__ == "__main__":
    part, folder, *arguments = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    {"plants": shipped_plants, "random": random_plants, "g1": g1_units}[part](
        Path(folder), *arguments
    )
