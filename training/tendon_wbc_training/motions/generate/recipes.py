"""Draws the parameters of generated clips, and generates the clip for a set of them."""

import inspect
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import model_validator

from tendon_wbc.errors import InputError
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.motion.clip import Clip
from tendon_wbc_training.motions.generate.balance import solve_balanced
from tendon_wbc_training.motions.generate.choreographed_kinds import CHOREOGRAPHED_KINDS
from tendon_wbc_training.motions.generate.choreography import Choreography
from tendon_wbc_training.motions.generate.dynamic import DynamicPlan, solve_dynamic
from tendon_wbc_training.motions.generate.jumping import hop, jump
from tendon_wbc_training.motions.generate.kicking import snap_kick
from tendon_wbc_training.motions.generate.running import run
from tendon_wbc_training.motions.retarget.ik import IkSolver

DYNAMIC_KINDS: dict[str, Callable[..., DynamicPlan]] = {
    kind.__name__: kind for kind in (run, jump, hop, snap_kick)
}
KINDS: dict[str, Callable[..., object]] = {**CHOREOGRAPHED_KINDS, **DYNAMIC_KINDS}
COUNT_PARAMETERS = ("gestures", "repeats", "steps", "phrases")
TIME_PARAMETERS = ("seconds", "move_time", "step_time", "beat")
MAX_PARAMETER = 200.0
"""The largest magnitude of any parameter in a file of ranges, whatever its unit."""


class ParameterRanges(Schema):
    """The low, typical and high values of each kind's parameters, as in `config/motions.yaml`."""

    format: Literal[1]
    kinds: dict[str, dict[str, tuple[float, float, float]]]

    @model_validator(mode="after")
    def _check_ranges(self) -> "ParameterRanges":
        for kind, ranges in self.kinds.items():
            if kind not in KINDS:
                raise ValueError(f"no kind {kind}; have {', '.join(KINDS)}")
            # A kind's first two parameters are the robot or choreography, and the generator.
            parameters = list(inspect.signature(KINDS[kind]).parameters)[2:]
            if set(ranges) != set(parameters):
                raise ValueError(f"{kind} takes {', '.join(parameters)}")
            for name, (low, typical, high) in ranges.items():
                if not low <= typical <= high:
                    raise ValueError(f"{kind}.{name} must be in the order low, typical, high")
                minimum, maximum = _allowed_range(name)
                if low < minimum or high > maximum:
                    raise ValueError(f"{kind}.{name} must lie between {minimum:g} and {maximum:g}")
        return self


def _allowed_range(parameter: str) -> tuple[float, float]:
    if parameter == "side":
        return 0.0, 1.0
    if parameter in COUNT_PARAMETERS:
        return 1.0, MAX_PARAMETER
    if parameter in TIME_PARAMETERS:
        return 0.2, MAX_PARAMETER
    return -MAX_PARAMETER, MAX_PARAMETER


@dataclass(frozen=True)
class ClipRecipe:
    """All that decides a generated clip. A library's manifest stores these fields."""

    name: str
    kind: str
    parameters: dict[str, float]
    seed: list[int]


def draw_recipes(
    path: Path, kinds: list[str] | None, count: int | None, seed: int
) -> list[ClipRecipe]:
    """Return `count` random recipes for each kind, drawn from the ranges in the file at `path`.

    Without a count, each kind has one recipe with its typical values, which is named as the kind.
    """
    ranges_by_kind = read_yaml(ParameterRanges, path).kinds
    recipes = []
    for kind in kinds or ranges_by_kind:
        if kind not in ranges_by_kind:
            raise InputError(
                f"{kind}: no such kind of clip; choose from: {', '.join(ranges_by_kind)}"
            )
        ranges = dict(sorted(ranges_by_kind[kind].items()))
        if count is None:
            typical_values = {name: typical for name, (_, typical, _) in ranges.items()}
            recipes.append(ClipRecipe(kind, kind, typical_values, [seed]))
        else:
            recipes += [_random_recipe(kind, ranges, seed, index) for index in range(count)]
    return recipes


def _random_recipe(
    kind: str, ranges: dict[str, tuple[float, float, float]], seed: int, index: int
) -> ClipRecipe:
    """Draw one recipe. It has its own generator, so it does not depend on what else is drawn."""
    clip_seed = [seed, index, zlib.crc32(kind.encode())]
    rng = np.random.default_rng([*clip_seed, 0])
    values = {name: round(rng.uniform(low, high), 4) for name, (low, _, high) in ranges.items()}
    return ClipRecipe(f"{kind}-{seed}-{index}", kind, values, [*clip_seed, 1])


def generate_clip(recipe: ClipRecipe, solver: IkSolver) -> Clip:
    """Return the clip that a recipe describes."""
    proportions = solver.proportions
    rng = np.random.default_rng(recipe.seed)
    if recipe.kind in DYNAMIC_KINDS:
        plan = DYNAMIC_KINDS[recipe.kind](proportions, rng, **recipe.parameters)
        trajectory = solve_dynamic(plan, solver)
    else:
        choreography = Choreography(proportions)
        CHOREOGRAPHED_KINDS[recipe.kind](choreography, rng, **recipe.parameters)
        trajectory = solve_balanced(choreography, solver)
    return trajectory.to_clip(recipe.name, proportions.kinematics)
