"""The study as the commands that a user would type, in stages."""

import math
from dataclasses import dataclass
from pathlib import Path

from tendon_wbc import shipped

MOTIONS = ("walk", "squat", "dance")
PAIR = ["off", "on"]
UNITS, UNSEEN_UNITS = (1, 2), (3, 4, 5)
PLANTS = ("mild", "worn")
DELAYS_MS = (0, 10, 20, 40)
REFIT_DELAY_MS = 20
SIDE_SHARE = 0.4
"""Of the pairs of the main series: those of each other one."""
EXCITATION_SEED = 1_000_000
"""Trials take their seeds from 0."""
UNSEEN_RANGES = shipped.SHARE / "config/motions-unseen.yaml"
UNSEEN_CLIPS = 12
"""Of each kind."""


@dataclass(frozen=True)
class Step:
    words: list[str]
    out: Path
    cost: float
    """Roughly, in trials of the X3."""


@dataclass(frozen=True)
class Other:
    """Someone else's G1 policy, imported, and the MJCF to run it on."""

    policy: Path
    model: Path


class Design:
    """The steps of a stage may run side by side. A series fills the cores, so is its own."""

    def __init__(self, out: Path, pairs: int, steps: int, g1: Other | None) -> None:
        self._out, self._steps = out, steps
        self.stages: list[list[Step]] = [[], [], [], []]
        side = round(SIDE_SHARE * pairs)
        own = [self._unit(f"unit{unit}", "--unit", unit) for unit in UNITS]
        ours = ["--mapper", self._fit("ours", "unit1")]
        paper = [f"paper={self._fit('paper', 'unit1', '--objective', 'paper')}"]
        given: list[object] = ["--calibration", *own]
        self._series("main", pairs, [*PAIR, "feedback", "rigid"], *given, *ours, units=UNITS)
        self._series("main-paper", pairs, paper, *given, units=UNITS)
        for plant in PLANTS:
            given = ["--plant", plant, "--calibration", self._unit(plant, "--plant", plant)]
            self._series(plant, side, [*PAIR, "feedback"], *given, *ours)
            self._series(f"{plant}-paper", side, paper, *given)
        given = ["--calibration", *(self._unit(f"unit{k}", "--unit", k) for k in UNSEEN_UNITS)]
        each = side / len(UNSEEN_UNITS)
        self._series("unseen-units", each, PAIR, *given, *ours, units=UNSEEN_UNITS)
        for delay in DELAYS_MS:
            late, arms = ["--delay-ms", delay], PAIR
            if delay == REFIT_DELAY_MS:
                self._unit("late", *late)
                arms = [*PAIR, f"refit={self._fit('refit', 'late')}", "rigid"]
            self._series(f"delay-{delay}", side, arms, *late, "--calibration", own[0], *ours)
        if g1:
            robot = ["--robot", "g1", "--model", g1.model]
            given = ["--calibration", self._unit("g1", *robot, loaded=False), "--policy", g1.policy]
            self._series("g1", side, PAIR, *robot, *given, "--mapper", self._fit("g1", "g1"))
        clips, count = out / "unseen-clips", min(UNSEEN_CLIPS, pairs)
        ranges = ["--ranges", UNSEEN_RANGES, "--count", count, "--seed", 4, "--out", clips]
        self._add(4, out / "unseen-clips.json", 4 * count, "tendon-train motion generate", *ranges)
        judged = ["--motion", clips, "--split", "all", "--start", "first-state"]
        self._add(5, out / "policy.json", 10 * count, "tendon-train policy eval", *judged)

    def _add(self, stage: int, out: Path, cost: float, command: str, *words: object) -> Path:
        step = Step([*command.split(), *map(str, words)], out, cost)
        if stage < 4:
            self.stages[stage].append(step)
        else:
            self.stages.append([step])
        return out

    def _unit(self, name: str, *options: object, loaded: bool = True) -> Path:
        """Excites it hanging, and then standing under that first calibration."""
        bags, folder = self._out / "bags" / name, self._out / "calibrations"
        excite = ["--seed", EXCITATION_SEED, *options, "--record"]
        first, final = folder / f"{name}-hanging.yaml", folder / f"{name}.yaml"
        self._add(0, bags / "hanging", 14, "tendon excite", *excite, bags / "hanging")
        self._add(1, first, 3, "tendon-train calibrate", bags / "hanging", "--out", first)
        if not loaded:
            return first
        self._add(
            2,
            bags / "loaded",
            12,
            "tendon excite",
            *excite,
            bags / "loaded",
            "--loaded",
            "--calibration",
            first,
        )
        return self._add(3, final, 5, "tendon-train calibrate", bags, "--out", final)

    def _fit(self, name: str, unit: str, *options: object) -> Path:
        out, cost = self._out / "mappers" / name, 40 + self._steps / 8
        given = [self._out / "bags" / unit, "--steps", self._steps, *options, "--out", out]
        return self._add(3, out, cost, "tendon-train mapper fit", *given)

    def _series(
        self,
        name: str,
        pairs: float,
        arms: list[str],
        *options: object,
        units: tuple[int, ...] = (1,),
    ) -> None:
        """`pairs` are for each unit. The G1 plays its policy's own, longer, motion."""
        out, motions = self._out / "trials" / name, () if name == "g1" else MOTIONS
        length = 0.3 if name.endswith("paper") else 1.0 if motions else 2.0
        given = ["--arms", *arms, "--unit", *units, *options, *(motions and ("--motion", *motions))]
        given += ["--repeats", max(math.ceil(pairs / (len(motions) or 1)), 1), "--no-bags"]
        cost = length * pairs * len(arms) * len(units)
        self._add(4, out, cost, "tendon trials", *given, "--out", out)
