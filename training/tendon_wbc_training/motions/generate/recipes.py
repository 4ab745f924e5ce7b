"""Draws the parameters of generated clips, and turns one such recipe into a clip."""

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
from tendon_wbc_training.motions.generate.balance import balanced
from tendon_wbc_training.motions.generate.dynamic import Plan, performed
from tendon_wbc_training.motions.generate.jumping import hop, jump
from tendon_wbc_training.motions.generate.kicking import snap_kick
from tendon_wbc_training.motions.generate.kinds import SCORED_KINDS
from tendon_wbc_training.motions.generate.running import run
from tendon_wbc_training.motions.generate.score import Score
from tendon_wbc_training.motions.retarget.ik import Solver

DYNAMIC_KINDS: dict[str, Callable[..., Plan]] = {
    kind.__name__: kind for kind in (run, jump, hop, snap_kick)
}
KINDS: dict[str, Callable[..., object]] = {**SCORED_KINDS, **DYNAMIC_KINDS}
COUNTS = ("gestures", "repeats", "steps", "phrases")
TIMES = ("seconds", "move_time", "step_time", "beat")
LARGEST = 200.0


class Ranges(Schema):
    format: Literal[1]
    kinds: dict[str, dict[str, tuple[float, float, float]]]

    @model_validator(mode="after")
    def _fit_the_kinds(self) -> "Ranges":
        for kind, ranges in self.kinds.items():
            if kind not in KINDS:
                raise ValueError(f"no kind {kind}; have {', '.join(KINDS)}")
            wanted = list(inspect.signature(KINDS[kind]).parameters)[2:]
            if set(ranges) != set(wanted):
                raise ValueError(f"{kind} takes {', '.join(wanted)}")
            for name, (low, typical, high) in ranges.items():
                least = 1.0 if name in COUNTS else 0.2 if name in TIMES else -LARGEST
                least, most = (0.0, 1.0) if name == "side" else (least, LARGEST)
                if not least <= low <= typical <= high <= most:
                    raise ValueError(f"{kind}.{name} must rise, from {least:g} to {most:g} at most")
        return self


@dataclass(frozen=True)
class Recipe:
    name: str
    kind: str
    parameters: dict[str, float]
    seed: list[int]


def draw(path: Path, kinds: list[str] | None, count: int | None, seed: int) -> list[Recipe]:
    """`count` random clips of each kind; without it, the one typical clip, named as its kind."""
    known = read_yaml(Ranges, path).kinds
    recipes = []
    for kind in kinds or known:
        if kind not in known:
            raise InputError(f"{kind}: no such kind of clip; choose from: {', '.join(known)}")
        ranges = dict(sorted(known[kind].items()))
        if count is None:
            recipes.append(Recipe(kind, kind, {name: r[1] for name, r in ranges.items()}, [seed]))
        for index in range(count or 0):
            own = [seed, index, zlib.crc32(kind.encode())]
            rng = np.random.default_rng([*own, 0])
            values = {name: round(rng.uniform(r[0], r[2]), 4) for name, r in ranges.items()}
            recipes.append(Recipe(f"{kind}-{seed}-{index}", kind, values, [*own, 1]))
    return recipes


def perform(recipe: Recipe, solver: Solver) -> Clip:
    """Return the clip that a recipe describes."""
    figure, rng = solver.figure, np.random.default_rng(recipe.seed)
    if recipe.kind in DYNAMIC_KINDS:
        motion = performed(DYNAMIC_KINDS[recipe.kind](figure, rng, **recipe.parameters), solver)
    else:
        score = Score(figure)
        SCORED_KINDS[recipe.kind](score, rng, **recipe.parameters)
        motion = balanced(score, solver)
    return motion.clip(recipe.name, figure.kinematics)
