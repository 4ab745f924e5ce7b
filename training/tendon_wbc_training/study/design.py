"""Lists the study's steps, each of which is a command that a user could type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tendon_wbc import shipped

MOTIONS = ("walk", "squat", "dance")
OFF_AND_ON = ["off", "on"]
UNITS = (1, 2)
UNSEEN_UNITS = (3, 4, 5)
"""Further units on which the mapper, which is fitted to unit 1, is tried."""
PLANTS = ("mild", "worn")
DELAYS_MS = (0, 10, 20, 40)
REFIT_DELAY_MS = 20
"""The command delay at which a second mapper is fitted, to compare with the first."""
SIDE_SHARE = 0.4
"""The number of paired trials in each side series, as a share of the main series' number."""
EXCITATION_SEED = 1_000_000
"""The seed of every excitation. It is far from the trials' seeds, which count from 0."""
UNSEEN_RANGES = shipped.SHARE / "config/motions-unseen.yaml"
UNSEEN_CLIPS, UNSEEN_CLIPS_PER_KIND = "unseen-clips", 12
UNSEEN_CLIPS_SEED = 4


@dataclass(frozen=True)
class StudyStep:
    """One command of the study, and the file or folder that it writes."""

    argv: list[str]
    out: Path
    cost: float
    """Roughly how much processor time it takes, as a multiple of one trial of the X3."""


@dataclass(frozen=True)
class G1Policy:
    """An imported policy for the G1, and the MJCF to run it on."""

    policy: Path
    model: Path


class StudyDesign:
    """All the study's commands. Its `stages` run in order, and a stage's steps side by side.

    `pairs` is the number of paired trials for each unit in the main series, and `fit_steps` the
    training steps of each mapper. The policy is evaluated on `library`, or without one on
    generated clips.
    """

    def __init__(
        self, out: Path, pairs: int, fit_steps: int, g1: G1Policy | None, library: Path | None
    ) -> None:
        self._out, self._fit_steps = out, fit_steps
        self._pairs, self._side_pairs = pairs, round(SIDE_SHARE * pairs)
        self._hanging_excitations: list[StudyStep] = []
        self._first_calibrations: list[StudyStep] = []
        self._loaded_excitations: list[StudyStep] = []
        self._fits: list[StudyStep] = []
        self._evaluations: list[StudyStep] = []

        calibrations = [self._add_calibration(f"unit{unit}", "--unit", unit) for unit in UNITS]
        mapper = self._add_mapper("ours", "unit1")
        paper_mapper = self._add_mapper("paper", "unit1", "--objective", "paper")
        self._add_main_series(calibrations, mapper, paper_mapper)
        self._add_plant_series(mapper, paper_mapper)
        self._add_unseen_unit_series(mapper)
        self._add_delay_series(calibrations[0], mapper)
        if g1:
            self._add_g1_series(g1)
        self._add_policy_evaluation(library or self._add_unseen_clips())
        self.stages = [
            self._hanging_excitations,
            self._first_calibrations,
            self._loaded_excitations,
            self._fits,
            *([step] for step in self._evaluations),  # Each of these fills the cores.
        ]

    def _add_main_series(self, calibrations: list[Path], mapper: Path, paper_mapper: Path) -> None:
        options = ["--calibration", *calibrations]
        conditions = [*OFF_AND_ON, "feedback", "rigid"]
        self._add_series("main", self._pairs, conditions, *options, "--mapper", mapper, units=UNITS)
        self._add_series(
            "main-paper", self._pairs, [f"paper={paper_mapper}"], *options, units=UNITS
        )

    def _add_plant_series(self, mapper: Path, paper_mapper: Path) -> None:
        for plant in PLANTS:
            calibration = self._add_calibration(plant, "--plant", plant)
            options = ["--plant", plant, "--calibration", calibration]
            conditions = [*OFF_AND_ON, "feedback"]
            self._add_series(plant, self._side_pairs, conditions, *options, "--mapper", mapper)
            self._add_series(
                f"{plant}-paper", self._side_pairs, [f"paper={paper_mapper}"], *options
            )

    def _add_unseen_unit_series(self, mapper: Path) -> None:
        calibrations = [self._add_calibration(f"unit{k}", "--unit", k) for k in UNSEEN_UNITS]
        options = ["--calibration", *calibrations, "--mapper", mapper]
        pairs = self._side_pairs / len(UNSEEN_UNITS)
        self._add_series("unseen-units", pairs, OFF_AND_ON, *options, units=UNSEEN_UNITS)

    def _add_delay_series(self, calibration: Path, mapper: Path) -> None:
        for delay in DELAYS_MS:
            conditions = OFF_AND_ON
            if delay == REFIT_DELAY_MS:
                self._add_calibration("late", "--delay-ms", delay)
                conditions = [*OFF_AND_ON, f"refit={self._add_mapper('refit', 'late')}", "rigid"]
            options = ["--delay-ms", delay, "--calibration", calibration, "--mapper", mapper]
            self._add_series(f"delay-{delay}", self._side_pairs, conditions, *options)

    def _add_g1_series(self, g1: G1Policy) -> None:
        robot = ["--robot", "g1", "--model", g1.model]
        calibration = self._add_calibration("g1", *robot, loaded=False)
        mapper = self._add_mapper("g1", "g1")
        options = [*robot, "--calibration", calibration, "--policy", g1.policy, "--mapper", mapper]
        self._add_series("g1", self._side_pairs, OFF_AND_ON, *options, motions=())

    def _add_unseen_clips(self) -> Path:
        """Add the step that generates clips that the policy never saw, and return their library."""
        clips, count = self._out / UNSEEN_CLIPS, min(UNSEEN_CLIPS_PER_KIND, self._pairs)
        generate = ["--ranges", UNSEEN_RANGES, "--count", count, "--seed", UNSEEN_CLIPS_SEED]
        generate += ["--out", clips]
        self._evaluations.append(
            _step("tendon-train motion generate", generate, clips.with_suffix(".json"), 4 * count)
        )
        return clips

    def _add_policy_evaluation(self, library: Path) -> None:
        evaluate = ["--motion", library, "--split", "all", "--start", "first-state"]
        out = self._out / "policy.json"
        self._evaluations.append(_step("tendon-train policy eval", evaluate, out, cost=120))

    def _add_calibration(self, name: str, *options: object, loaded: bool = True) -> Path:
        """Add the steps that record and calibrate a simulated robot, and return the calibration.

        It is excited hanging, and then, if `loaded`, standing under that first calibration.
        """
        bags, folder = self._out / "bags" / name, self._out / "calibrations"
        hanging_bag, loaded_bag = bags / "hanging", bags / "loaded"
        first, final = folder / f"{name}-hanging.yaml", folder / f"{name}.yaml"
        excite = ["--seed", EXCITATION_SEED, *options, "--record"]
        self._hanging_excitations.append(
            _step("tendon excite", [*excite, hanging_bag], hanging_bag, cost=14)
        )
        self._first_calibrations.append(
            _step("tendon-train calibrate", [hanging_bag, "--out", first], first, cost=3)
        )
        if not loaded:
            return first
        excite += [loaded_bag, "--loaded", "--calibration", first]
        self._loaded_excitations.append(_step("tendon excite", excite, loaded_bag, cost=12))
        self._fits.append(_step("tendon-train calibrate", [bags, "--out", final], final, cost=5))
        return final

    def _add_mapper(self, name: str, bags: str, *options: object) -> Path:
        """Add the fit of a mapper to the bags of this name, and return the mapper's folder."""
        out, cost = self._out / "mappers" / name, 40 + self._fit_steps / 8
        arguments = [self._out / "bags" / bags, "--steps", self._fit_steps, *options, "--out", out]
        self._fits.append(_step("tendon-train mapper fit", arguments, out, cost))
        return out

    def _add_series(
        self,
        name: str,
        pairs: float,
        conditions: list[str],
        *options: object,
        units: tuple[int, ...] = (1,),
        motions: tuple[str, ...] = MOTIONS,
    ) -> None:
        """Add a series with `pairs` paired trials for each unit, in these conditions.

        With no `motions`, the policy plays its own clip. The G1's is longer, and so costs more.
        """
        out = self._out / "trials" / name
        arguments = ["--arms", *conditions, "--unit", *units, *options]
        if motions:
            arguments += ["--motion", *motions]
        repeats = max(math.ceil(pairs / max(len(motions), 1)), 1)
        arguments += ["--repeats", repeats, "--no-bags", "--out", out]
        trial_cost = 1.0 if motions else 2.0
        cost = trial_cost * pairs * len(conditions) * len(units)
        self._evaluations.append(_step("tendon trials", arguments, out, cost))


def _step(command: str, arguments: Sequence[object], out: Path, cost: float) -> StudyStep:
    return StudyStep([*command.split(), *map(str, arguments)], out, cost)
