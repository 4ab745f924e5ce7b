"""Judges a policy clip by clip (section 5.1), through the deployed stages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from tendon_wbc import rotation
from tendon_wbc.errors import InputError
from tendon_wbc.motion.clip import FIELDS
from tendon_wbc.parallel import workers
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import Result
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array, Frame, ReferenceCommand
from tendon_wbc_training.motions.library.manifest import read_manifest
from tendon_wbc_training.tracking.task.alignment import aligned
from tendon_wbc_training.tracking.task.bodies import Bodies

Figures = dict[str, float | None]
FIGURES = {
    "joint_mae": "joint MAE, rad",
    "anchor_position_error": "anchor, m",
    "anchor_yaw_error": "yaw, rad",
    "link_position_error": "links, m",
    "link_velocity_error": "links, m/s",
    "action_rate": "action rate",
    "distance_share": "distance",
    "lift_share": "foot lift",
}
"""With the heading of each in a table."""
TRAVELS_M, LIFTS_M = 0.5, 0.03
"""A reference that goes less far, or lifts a foot less high, has no share to report."""


@dataclass(frozen=True)
class Case:
    """`first_seed` is added to the seeds, or a whole library would meet the same disturbances."""

    name: str
    category: str
    path: Path
    first_seed: int = 0


@dataclass(frozen=True)
class Attempt:
    case: Case
    result: Result
    figures: Figures


def cases(sources: Sequence[Path], split: str) -> list[Case]:
    """Each library's accepted clips in the split, by group. A loose clip is its own category."""
    found = []
    for path in sources:
        if not path.is_dir():
            found.append(Case(path.stem, path.stem, path))
            continue
        accepted = [record for record in read_manifest(path).clips if record.accepted]
        chosen = [record for record in accepted if split in ("all", record.split)]
        if not chosen:
            raise InputError(
                f"{path}: none of its {len(accepted)} accepted clips is in the split {split}; "
                "--split all takes every one"
            )
        for record in chosen:
            file = path / record.file
            found.append(Case(file.stem, record.group, file, int(record.source_sha256[:7], 16)))
    return found


def evaluate(settings: Settings, chosen: Sequence[Case], repeats: int) -> list[Attempt]:
    """Each clip with the seeds from `settings.seed` on, on all cores."""
    jobs = [
        (case, settings.changed(motion=[str(case.path.absolute())], seed=seed))
        for case in chosen
        for seed in (settings.seed + case.first_seed + k for k in range(repeats))
    ]
    if not Assembly(jobs[0][1]).balances:
        raise InputError(f"{settings.policy}: does not balance, so it would be judged hanging")
    with workers(len(jobs)) as pool:
        attempts = pool.map(attempt, *zip(*jobs, strict=True))
        return list(tqdm(attempts, "trials", len(jobs), unit="trial", disable=None))


def attempt(case: Case, settings: Settings) -> Attempt:
    """Its errors are of the frames before a failure, and but for `joint_mae` of the true state."""
    assembly = Assembly(settings)
    assembly.drop_idle_mapper()
    refs: list[Frame] = []
    states: list[tuple[Array, Array, Array]] = []

    def watch(command: ReferenceCommand) -> None:
        assert assembly.policy
        if command.in_clip and not loop.run.referee.failure:
            refs.append(command.frame)
            states.append((data.qpos.copy(), data.qvel.copy(), assembly.policy.last_action))

    loop = Loop(assembly, watch=watch)
    data = loop.driver.data
    result = loop.finish()
    if not refs:
        return Attempt(case, result, {})
    qpos, qvel, actions = map(np.array, zip(*states, strict=True))
    now = Bodies(loop.driver.model, assembly.robot).measure(qpos, qvel).frame
    ref = Frame(*(np.array([getattr(frame, name) for frame in refs]) for name in FIELDS))
    figures = {"joint_mae": result.joint_mae} | errors(assembly.robot, now, ref, actions)
    return Attempt(case, result, figures | gait(assembly.robot, now, ref))


def errors(robot: Robot, now: Frame, ref: Frame, actions: Array) -> Figures:
    """Means over the frames, which are the first axis."""

    def distance(a: Array, b: Array) -> float:
        return float(np.linalg.norm(a - b, axis=-1).mean())

    anchor = robot.anchor
    yaw, ref_yaw = (rotation.heading(frame.link_quat_w[:, anchor]) for frame in (now, ref))
    return {
        "anchor_position_error": distance(now.link_pos_w[:, anchor], ref.link_pos_w[:, anchor]),
        "anchor_yaw_error": float(np.abs(np.angle(np.exp(1j * (yaw - ref_yaw)))).mean()),
        "link_position_error": distance(now.link_pos_w, aligned(ref, now, anchor)[0]),
        "link_velocity_error": distance(now.link_lin_vel_w, ref.link_lin_vel_w),
        "action_rate": float((np.diff(actions, axis=0) ** 2).sum() / len(actions)),
    }


def gait(robot: Robot, now: Frame, ref: Frame) -> Figures:
    """Shares of the reference's way and of its feet's lift. A shuffle on the spot completes too."""
    went, way = (
        f.link_pos_w[-1, robot.root, :2] - f.link_pos_w[0, robot.root, :2] for f in (now, ref)
    )
    floor = ref.link_pos_w[:, robot.feet, 2].min()
    lift, ref_lift = (frame.link_pos_w[:, robot.feet, 2] - floor for frame in (now, ref))
    raised = ref_lift > LIFTS_M
    return {
        "distance_share": float(went @ way / (way @ way)) if np.hypot(*way) > TRAVELS_M else None,
        "lift_share": float(lift[raised].sum() / ref_lift[raised].sum()) if raised.any() else None,
    }


def summarise(attempts: Sequence[Attempt]) -> dict[str, Any]:
    """Each trial counts once in a mean, whatever its length."""
    completed = sum(one.result.completed for one in attempts)
    summary: dict[str, Any] = {
        "trials": len(attempts),
        "completed": completed,
        "completion": completed / len(attempts),
    }
    for name in FIGURES:
        values = [value for one in attempts if (value := one.figures.get(name)) is not None]
        summary[name] = float(np.mean(values)) if values else None
    return summary


def breakdown(attempts: Sequence[Attempt]) -> dict[str, Any]:
    by_category, by_case = defaultdict(list), defaultdict(list)
    for one in attempts:
        by_category[one.case.category].append(one)
        by_case[one.case].append(one)
    return summarise(attempts) | {
        "categories": {name: summarise(own) for name, own in by_category.items()},
        "clips": [
            {"clip": case.name, "category": case.category} | summarise(own)
            for case, own in by_case.items()
        ],
    }
