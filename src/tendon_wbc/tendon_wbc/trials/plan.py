"""`plan.json`: an experiment's blocks, its order of trials and its test, fixed before it begins."""

import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import model_validator

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema, read_json
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S

PLAN = "plan.json"
STOCK_ARMS = ("off", "on", "feedback", "rigid")
MAX_TRIALS = 200_000


class TrialCondition(Schema):
    """As it is run in one block, but for the seed. `sha256` is of the files that it uses."""

    settings: Settings
    calibration: str
    sha256: dict[str, str]


class Block(Schema):
    unit: int
    motion: str
    seconds: float
    arms: dict[str, TrialCondition]


class PlannedTrial(Schema):
    """One trial to be run. Those of the same block and seed are a pairing."""

    block: int
    seed: int
    arm: str


class Hypothesis(Schema):
    """That two arms complete equally often, within every block."""

    test: Literal["exact Cochran-Mantel-Haenszel, two-sided"] = (
        "exact Cochran-Mantel-Haenszel, two-sided"
    )
    baseline: str
    treatment: str
    level: float = 0.05


class TrialPlan(Schema):
    """A trial's number is its place in `order`, from 1."""

    format: Literal[1]
    simulated: bool
    robot: str
    plant: str
    gantry: bool
    bags: bool
    versions: dict[str, str]
    arms: list[str]
    hypothesis: Hypothesis | None
    blocks: list[Block]
    order: list[PlannedTrial]

    @model_validator(mode="after")
    def _names_resolve(self) -> "TrialPlan":
        named = {slot.arm for slot in self.order}
        if self.hypothesis:
            named |= {self.hypothesis.baseline, self.hypothesis.treatment}
        placed = {slot.block for slot in self.order} == set(range(len(self.blocks)))
        if not placed or any(
            set(own) != named for own in [self.arms, *(b.arms for b in self.blocks)]
        ):
            raise ValueError("its order, blocks, arms and hypothesis do not fit one another")
        return self


def read_plan(folder: Path) -> TrialPlan:
    if not (folder / PLAN).is_file():
        raise InputError(f"{folder}: has no {PLAN}; `tendon trials --out` writes one")
    return read_json(TrialPlan, folder / PLAN)


def require_unchanged(arm: TrialCondition, hashes: dict[str, str]) -> None:
    changed = sorted(
        what for what in arm.sha256 | hashes if arm.sha256.get(what) != hashes.get(what)
    )
    if changed:
        raise InputError(
            f"the {changed[0]} is not the one that this series was planned with; "
            "restore it and --resume, or begin a new series"
        )


def make_plan(
    settings: Settings,
    arms: Sequence[str],
    units: Sequence[int],
    calibrations: Sequence[str],
    repeats: int,
    bags: bool = False,
) -> TrialPlan:
    """Assembles every arm of every block, so that what does not fit is refused now."""
    mappers = _mappers(arms)
    motions = [[name] for name in settings.motion] or [[]]
    if not 1 <= repeats * len(mappers) * len(units) * len(motions) <= MAX_TRIALS:
        raise InputError(f"--repeats {repeats}: a series has 1 to {MAX_TRIALS:,} trials in all")
    if len(set(units)) < len(units) or len(set(settings.motion)) < len(settings.motion):
        raise InputError("a unit or a motion is given twice; for more trials, raise --repeats")
    if len(calibrations) not in (0, len(units)):
        raise InputError(
            f"give --calibration once for each of the {len(units)} units, or not at all"
        )
    if settings.hardware and (len(units) > 1 or set(mappers) - {"off", "on", "feedback"}):
        raise InputError("on hardware a series has one unit, and the arms off, on or feedback")
    config = resolve(
        settings.changed(motion=motions[0], calibration=next(iter(calibrations), None))
    )
    if settings.hardware:
        units = [config.origin.unit or 1]
    elif settings.push is None and not settings.randomise:
        settings = settings.changed(push=config.robot.description.trial_push)
    blocks = [
        _block(settings.changed(unit=unit, calibration=calibration, motion=motion), mappers)
        for unit, calibration in zip_longest(units, calibrations)
        for motion in motions
    ]
    if len({block.motion for block in blocks}) < len(motions):
        raise InputError("two of the motions have the same file name; rename one")
    names = list(mappers)
    return TrialPlan(
        format=1,
        simulated=config.origin.kind != "hardware",
        robot=config.robot.name,
        plant=f"behind {settings.driver}" if settings.hardware else settings.plant,
        gantry=config.hangs,
        bags=bags,
        versions={name: version(name) for name in ("mujoco", "onnxruntime")},
        arms=names,
        hypothesis=_hypothesis(names),
        blocks=blocks,
        order=_order(settings.seed, len(blocks), names, repeats),
    )


def _mappers(arms: Sequence[str]) -> dict[str, str | None]:
    """By the arm's name. `name=folder` is Mapping ON with that mapper."""
    mappers: dict[str, str | None] = {}
    for arm in arms:
        name, own, mapper = arm.partition("=")
        name = name.lower()
        if bool(own) == (name in STOCK_ARMS) or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise InputError(f"--arms {arm}: give {', '.join(STOCK_ARMS)}, or NEW_NAME=MAPPER")
        if name in mappers:
            raise InputError(f"--arms: {name} is given twice")
        mappers[name] = mapper if own else None
    return mappers


def _block(settings: Settings, mappers: dict[str, str | None]) -> Block:
    common, arms = resolve(settings), {}
    for name, mapper in mappers.items():
        if name == "rigid":  # The ceiling: the same drives and sensors, and nothing to calibrate.
            own = settings.changed(cables=False, calibration=None, mapping="off", mapper=None)
        elif mapper is None:
            own = settings.changed(mapping=name)
        else:
            own = settings.changed(mapping="on", mapper=mapper)
        config = resolve(own)
        # Building it loads the networks and the clips, and so refuses those that are bad.
        if config.simulation:
            Loop(config)
        else:
            Controller.build(config)
        if config.simulation and config.mapper and config.first_source == "on":
            warning = config.mapper.delay_warning(config.simulation.plant.delay_ms)
            if warning:
                print(f"Warning, for {name}: {warning}.", file=sys.stderr)
        arms[name] = TrialCondition(
            settings=own, calibration=config.calibration_name, sha256=config.hashes
        )
    playlist = common.reference.playlist if common.reference else []
    return Block(
        unit=settings.unit,
        motion=playlist[0].name if playlist else "standing",
        seconds=settings.seconds or PERIOD_S * len(playlist[0]),
        arms=arms,
    )


def _hypothesis(arms: list[str]) -> Hypothesis | None:
    """ON against OFF if both are there, or else the second arm against the first."""
    if len(arms) < 2:
        return None
    baseline, treatment = ("off", "on") if {"off", "on"} <= set(arms) else arms[:2]
    return Hypothesis(baseline=baseline, treatment=treatment)


def _order(seed: int, blocks: int, arms: list[str], repeats: int) -> list[PlannedTrial]:
    """Block by block, and within each pairing at random, so that drift favours no arm.

    No two pairings share a seed: with the same pushes, they would not be independent.
    """
    if seed + blocks * repeats > 2**32:
        raise InputError(f"--seed {seed}: leaves no room for {blocks * repeats} seeds below 2³²")
    rng = np.random.default_rng([seed, 3])
    return [
        PlannedTrial(block=pairing // repeats, seed=seed + pairing, arm=arms[k])
        for pairing in range(blocks * repeats)
        for k in rng.permutation(len(arms))
    ]
