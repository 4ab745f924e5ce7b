"""The plan of a series of trials: its blocks, its order and its test, fixed before it begins.

A condition is one of the things that are compared, such as Mapping ON. In `plan.json` and on the
command line it is called an arm, as in a clinical trial.
"""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Literal, get_args

from pydantic import model_validator

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema, read_json
from tendon_wbc.math.random_streams import RandomStream
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import PERIOD_S

PLAN_FILE = "plan.json"
MAPPING_CONDITIONS = ("off", "on", "feedback")
STOCK_CONDITIONS = (*MAPPING_CONDITIONS, "rigid")
MAX_TRIALS = 200_000
FIXED_BASE_PAYLOAD = 0.3
"""Nothing pushes a fixed base, so by default its simulated repeats differ in their payload."""

TestedMeasure = Literal["completion", "joint-error"]
TestName = Literal[
    "exact Cochran-Mantel-Haenszel, two-sided", "paired t-test of joint MAE, two-sided"
]
COMPLETION_TEST, JOINT_ERROR_TEST = get_args(TestName)


class TrialCondition(Schema):
    """How a condition is run in one block. Its trials differ only in their seeds.

    `calibration` is the name for reports, and `sha256` has the hash of each file that it uses.
    """

    settings: Settings
    calibration: str
    sha256: dict[str, str]


class Block(Schema):
    """One unit playing one motion, under each condition. `arms` has the conditions by name."""

    unit: int
    motion: str
    seconds: float
    arms: dict[str, TrialCondition]


class PlannedTrial(Schema):
    """One trial to be run. A pairing is one trial of each condition, with one block and seed."""

    block: int
    seed: int
    arm: str


class Hypothesis(Schema):
    """The null hypothesis: two conditions complete equally often, or have the same joint error."""

    test: TestName = COMPLETION_TEST
    baseline: str
    treatment: str
    level: float = 0.05


class TrialPlan(Schema):
    """The content of `plan.json`. A trial's number is its place in `order`, counted from 1."""

    format: Literal[1]
    simulated: bool
    robot: str
    plant: str
    gantry: bool
    fixed_base: bool = False
    bags: bool
    versions: dict[str, str]
    arms: list[str]
    hypothesis: Hypothesis | None
    blocks: list[Block]
    order: list[PlannedTrial]

    @model_validator(mode="after")
    def _check_consistency(self) -> "TrialPlan":
        if {trial.block for trial in self.order} != set(range(len(self.blocks))):
            raise ValueError("the block numbers in `order` do not fit `blocks`")
        names = {trial.arm for trial in self.order}
        if self.hypothesis:
            names |= {self.hypothesis.baseline, self.hypothesis.treatment}
        if set(self.arms) != names:
            raise ValueError("the conditions in `order` and `hypothesis` do not fit `arms`")
        if any(set(block.arms) != names for block in self.blocks):
            raise ValueError("the conditions of a block do not fit `arms`")
        return self


def read_plan(folder: Path) -> TrialPlan:
    if not (folder / PLAN_FILE).is_file():
        raise InputError(f"{folder}: has no {PLAN_FILE}; `tendon trials --out` writes one")
    return read_json(TrialPlan, folder / PLAN_FILE)


def require_unchanged(condition: TrialCondition, hashes: dict[str, str]) -> None:
    """Refuse to go on if the files' present `hashes` are not those that were planned."""
    for file in sorted(condition.sha256 | hashes):
        if condition.sha256.get(file) != hashes.get(file):
            raise InputError(
                f"the {file} is not the one that this series was planned with; "
                "restore it and --resume, or begin a new series"
            )


def make_plan(
    settings: Settings,
    conditions: Sequence[str],
    units: Sequence[int],
    calibrations: Sequence[str],
    repeats: int,
    bags: bool = False,
    tested: TestedMeasure | None = None,
) -> TrialPlan:
    """Return a plan with a block for each unit and motion, and `repeats` pairings in each.

    `conditions` are the words of `--arms`. Every condition of every block is built once, so that
    what does not fit is refused before the first trial. By default the `tested` measure is
    completion, or joint error for a fixed base.
    """
    mappers = _parse_conditions(conditions)
    names = list(mappers)
    playlists = [[name] for name in settings.motion] or [[]]  # With none, the policy's is played.
    if not 1 <= repeats * len(names) * len(units) * len(playlists) <= MAX_TRIALS:
        raise InputError(f"--repeats {repeats}: a series has 1 to {MAX_TRIALS:,} trials in all")
    _require_distinct("--unit", units)
    _require_distinct("--motion", settings.motion)
    if calibrations and len(calibrations) != len(units):
        raise InputError(
            f"give --calibration once for each of the {len(units)} units, or not at all"
        )
    if settings.hardware:
        _require_possible_on_hardware(names, units)

    first_calibration = calibrations[0] if calibrations else None
    config = resolve(settings.changed(motion=playlists[0], calibration=first_calibration))
    is_fixed = config.robot.is_fixed
    if settings.hardware:
        units = [config.origin.unit or 1]
    elif is_fixed:
        if settings.payload is None:
            settings = settings.changed(payload=FIXED_BASE_PAYLOAD)
    elif settings.push is None and not settings.randomise:
        settings = settings.changed(push=config.robot.description.trial_push)
    blocks = [
        _plan_block(settings.changed(unit=unit, calibration=calibration, motion=playlist), mappers)
        for unit, calibration in zip_longest(units, calibrations)
        for playlist in playlists
    ]
    if len({block.motion for block in blocks}) < len(playlists):
        raise InputError("two of the motions have the same file name; rename one")
    return TrialPlan(
        format=1,
        simulated=config.origin.kind != "hardware",
        robot=config.robot.name,
        plant=f"behind {settings.driver}" if settings.hardware else settings.plant,
        gantry=config.hangs,
        fixed_base=is_fixed,
        bags=bags,
        versions={name: version(name) for name in ("mujoco", "onnxruntime")},
        arms=names,
        hypothesis=_choose_hypothesis(
            names, tested or ("joint-error" if is_fixed else "completion")
        ),
        blocks=blocks,
        order=_random_order(settings.seed, len(blocks), names, repeats),
    )


def _parse_conditions(words: Sequence[str]) -> dict[str, str | None]:
    """Return each condition's mapper by its name. Only `NAME=MAPPER` has one of its own."""
    mappers: dict[str, str | None] = {}
    for word in words:
        name, equals_sign, mapper = word.partition("=")
        name = name.lower()
        if not equals_sign and name not in STOCK_CONDITIONS:
            choices = ", ".join(STOCK_CONDITIONS)
            raise InputError(f"--arms {word}: give {choices}, or NEW_NAME=MAPPER")
        if equals_sign and name in STOCK_CONDITIONS:
            raise InputError(f"--arms {word}: {name} is a stock condition; choose another name")
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise InputError(
                f"--arms {word}: a name begins with a letter, and has only letters, digits, _ and -"
            )
        if name in mappers:
            raise InputError(f"--arms: {name} is given twice")
        mappers[name] = mapper if equals_sign else None
    return mappers


def _require_distinct(flag: str, values: Sequence[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise InputError(f"{flag}: {value} is given twice; for more trials, raise --repeats")


def _require_possible_on_hardware(names: Sequence[str], units: Sequence[int]) -> None:
    if len(units) > 1:
        raise InputError("--unit: on hardware a series has one unit")
    for name in names:
        if name not in MAPPING_CONDITIONS:
            raise InputError(f"--arms {name}: on hardware the conditions are off, on and feedback")


def _plan_block(settings: Settings, mappers: dict[str, str | None]) -> Block:
    """Return the block of the one unit and motion that the settings name."""
    block_config = resolve(settings)
    conditions = {
        name: _plan_condition(name, _condition_settings(name, mapper, settings))
        for name, mapper in mappers.items()
    }
    playlist = block_config.reference.playlist if block_config.reference else []
    if not (playlist or settings.seconds):
        raise InputError("there is no motion to play; give one with --motion")
    return Block(
        unit=settings.unit,
        motion=playlist[0].name if playlist else "standing",
        seconds=settings.seconds or PERIOD_S * len(playlist[0]),
        arms=conditions,
    )


def _condition_settings(name: str, mapper: str | None, settings: Settings) -> Settings:
    """Return a block's settings, changed to those of one condition."""
    if mapper is not None:
        return settings.changed(mapping="on", mapper=mapper)
    if name != "rigid":
        return settings.changed(mapping=name)
    # `rigid` shows the best that any mapping could do: the same drives and sensors, but no cables.
    return settings.changed(cables=False, calibration=None, mapping="off", mapper=None)


def _plan_condition(name: str, settings: Settings) -> TrialCondition:
    """Return the condition, after loading its networks and clips to refuse any that is bad."""
    config = resolve(settings)
    if config.simulation:
        Loop(config)
    else:
        Controller.build(config)
    if config.simulation and config.mapper and config.first_source == "on":
        warning = config.mapper.delay_warning(config.simulation.plant.delay_ms)
        if warning:
            print(f"Warning, for {name}: {warning}.", file=sys.stderr)
    return TrialCondition(
        settings=settings, calibration=config.calibration_name, sha256=config.hashes
    )


def _choose_hypothesis(names: list[str], tested: TestedMeasure) -> Hypothesis | None:
    """Test ON against OFF if both are there, and else the second condition against the first."""
    if len(names) < 2:
        return None
    baseline, treatment = ("off", "on") if "off" in names and "on" in names else names[:2]
    test = JOINT_ERROR_TEST if tested == "joint-error" else COMPLETION_TEST
    return Hypothesis(test=test, baseline=baseline, treatment=treatment)


def _random_order(
    seed: int, block_count: int, names: list[str], repeats: int
) -> list[PlannedTrial]:
    """Return the trials block by block, with each pairing shuffled so that drift favours none.

    No two pairings share a seed: with the same pushes, they would not be independent.
    """
    pairing_count = block_count * repeats
    if seed + pairing_count > 2**32:
        raise InputError(f"--seed {seed}: leaves no room for {pairing_count} seeds below 2³²")
    rng = RandomStream.TRIAL_ORDER.generator(seed)
    return [
        PlannedTrial(block=pairing // repeats, seed=seed + pairing, arm=names[index])
        for pairing in range(pairing_count)
        for index in rng.permutation(len(names))
    ]
