"""Tries a mapper against `feedback` in MuJoCo, under the robot's own policy if it needs one.

This check shares no code with the model that trained the mapper. Masses come from the MJCF and
rotors from the robot's YAML. Of the identified model it takes only typical sizes and the delays.

A fixed base follows joint trajectories, and is judged by its distance from the same mechanism with
no cables. Its distance from the trajectory would favour whichever mapping is stiffer.
"""

import csv
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor
from tqdm import trange

from tendon_wbc import shipped
from tendon_wbc.errors import InputError
from tendon_wbc.excitation.stages import TRAVEL_TICKS
from tendon_wbc.excitation.trajectories import SINE_TICKS, hanging_trajectories
from tendon_wbc.files import write_yaml
from tendon_wbc.motion.tracks import ease
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.runtime.settings import PolicySettings, Settings
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.transmission.identification.gearing import regeared
from tendon_wbc_training.transmission.identification.identify import IdentifiedTransmission
from tendon_wbc_training.transmission.identification.sensor_model import SensorModel
from tendon_wbc_training.transmission.mapper.adapt import adapt_mapper

NO_POLICY = (
    "the recordings name no policy; record them with `tendon excite --policy`, or give --policy "
    "with a CSV log"
)
PAIRS = 6
TRIAL_S = 10.0
SINES_PER_TRIAL = 2
FIRST_SEED = 2**31
"""The first trial's seed. It is far from those of a user's trials, which count from 0."""
PUSH_SHARE = 0.5
"""The pushes are this share of the robot's `trial_push`, so that chance seldom decides a trial."""
MAX_ERROR_FACTOR = 1.02
"""A mapper fails if its joint error is more than this multiple of `feedback`'s."""
MAX_STIFFNESS = 10.0
"""The stiffest cable that a plant may have, as a multiple of the servo's kp."""
CABLE_DAMPING_S = 0.004
"""The damping of the shipped plants' cables, as a multiple of their stiffness."""
MIN_HYSTERESIS = 0.02
"""The plant gets no hysteresis below this, since with any it also gets a gentler dead band."""
ENCODER_BITS = 12
"""The resolution of the plant's joint encoders, if its joint velocities are differences."""


class TrialOutcome(NamedTuple):
    """Whether a run was completed, and its mean absolute joint error in rad."""

    completed: bool
    joint_mae: float


@dataclass(frozen=True)
class ClosedLoopCheck:
    """Paired runs under `feedback` and under the mapper, or the reason why there are none."""

    pairs: list[tuple[TrialOutcome, TrialOutcome]]
    skipped_because: str | None = None
    is_fixed: bool = False
    """Whether the base is fixed. The errors are then from the rigid mechanism's motion."""

    def failure(self) -> str | None:
        """Return why the mapper fails, or None if it passes or could not be tried."""
        if not self.pairs:
            return None
        (feedback_count, on_count), (feedback_error, on_error) = self._counts_and_errors()
        if on_count < feedback_count:
            return f"it completes {on_count} trials where `feedback` completes {feedback_count}"
        if not on_error <= MAX_ERROR_FACTOR * feedback_error:
            return f"its joint error is {on_error:.3f} rad, and `feedback`'s {feedback_error:.3f}"
        return None

    def content(self) -> dict[str, Any]:
        """Return the check as `--json` prints it, with a sentence for the report."""
        if not self.pairs:
            how = "in the simulator" if self.is_fixed else "under a policy"
            return {"summary": f"It was not tried {how}: {self.skipped_because}."}
        counts, errors = self._counts_and_errors()
        how = "against the same mechanism with no cables" if self.is_fixed else "under its policy"
        return {
            "trials": len(self.pairs),
            "completed": dict(zip(("feedback", "on"), counts, strict=True)),
            "joint_mae": dict(zip(("feedback", "on"), errors, strict=True)),
            "summary": f"On a simulated robot, {how}, it completed {counts[1]} of "
            f"{len(self.pairs)} trials with a joint error of {errors[1]:.4f} rad. `feedback` "
            f"completed {counts[0]}, with {errors[0]:.4f}.",
        }

    def _counts_and_errors(self) -> tuple[list[int], list[float]]:
        """Return the completed trials and the mean joint error, of `feedback` and of the mapper."""
        by_mapping = list(zip(*self.pairs, strict=True))
        counts = [sum(run.completed for run in runs) for runs in by_mapping]
        return counts, [float(np.mean([run.joint_mae for run in runs])) for runs in by_mapping]


def check_closed_loop(
    mapper: Path,
    identified: IdentifiedTransmission,
    calibration: Calibration,
    recorded_with: PolicySettings | None,
) -> ClosedLoopCheck:
    """Run the mapper with the robot and the policy that the recordings name, if those load."""
    if recorded_with is None:
        return ClosedLoopCheck([], "the recordings name no robot")
    is_fixed = calibration.robot.is_fixed
    has_policy = recorded_with.policy or calibration.robot.name in shipped.POLICIES.entries()
    if not (is_fixed or has_policy):
        return ClosedLoopCheck([], NO_POLICY)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plant, adapted = folder / "plant.yaml", folder / "mapper"
        write_yaml(_plant_like(identified, calibration), plant)
        try:
            robot = _write_geared_robot(recorded_with, calibration, folder / "robot.yaml")
            adapt_mapper(mapper, Calibration.nominal(robot), adapted)
            settings = Settings(
                robot=str(folder / "robot.yaml"),
                policy=None if is_fixed else recorded_with.policy,
                plant=str(plant),
                mapper=str(adapted),
            )
            config = resolve(settings.changed(mapping="on"))
            trials = _fixed_base_trials(config, folder) if is_fixed else _policy_trials(config)
        except InputError as error:
            return ClosedLoopCheck([], str(error).replace(str(mapper), "the mapper"), is_fixed)
        pairs = [
            _run_pair(trials[pair].changed(seed=FIRST_SEED + pair, unit=pair), is_fixed)
            for pair in trange(PAIRS, desc="closed loop", disable=None)
        ]
    return ClosedLoopCheck(pairs, is_fixed=is_fixed)


def _write_geared_robot(settings: PolicySettings, calibration: Calibration, path: Path) -> Robot:
    """Write and return the settings' robot with the calibration's ratios, which it may lack."""
    robot = settings.load_robot()
    order = robot.match(calibration.robot.name, calibration.robot.joints, "the recordings")
    description = regeared(robot, calibration.gearing[order]).description
    write_yaml(description.model_dump(mode="json") | {"model": str(robot.mjcf().resolve())}, path)
    return Robot.load(path)


def _policy_trials(config: RunConfig) -> list[Settings]:
    """Return trials in which the policy plays the robot's gentle motions, and is pushed."""
    description = config.robot.description
    knows_one_motion = config.policy and not config.policy.tracks_any_clip
    gentle = [] if knows_one_motion else description.gentle_motions
    settings = config.settings.changed(push=PUSH_SHARE * description.trial_push, seconds=TRIAL_S)
    return [
        settings.changed(motion=[gentle[pair % len(gentle)]] if gentle else [])
        for pair in range(PAIRS)
    ]


def _fixed_base_trials(config: RunConfig, folder: Path) -> list[Settings]:
    """Return trials whose joint targets are new excitation trajectories, which never collide.

    Each trajectory starts and ends in the default pose. Their files are written in `folder`.
    """
    robot, nominal = config.robot, Calibration.nominal(config.robot)
    plan, home = hanging_trajectories(nominal, FIRST_SEED), nominal.motor_pos(robot.default_pos)
    order = np.random.default_rng(FIRST_SEED).permutation(len(plan))
    progress = np.array([ease(tick / TRAVEL_TICKS) for tick in range(TRAVEL_TICKS)])[:, None]
    trials = []
    for pair in range(PAIRS):
        motor_pos = []
        for index in order[pair::PAIRS][:SINES_PER_TRIAL]:
            approach = home + progress * (plan[index].centre - home)
            motor_pos += [*approach, *map(plan[index].position, range(SINE_TICKS)), *approach[::-1]]
        time_s, path = PERIOD_S * np.arange(len(motor_pos)), folder / f"{pair}.csv"
        rows = np.column_stack([time_s, nominal.joint_pos(np.array(motor_pos))]).tolist()
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["time", *robot.joints], *rows])
        trials.append(config.settings.changed(motion=[str(path)]))
    return trials


def _run_pair(trial: Settings, is_fixed: bool) -> tuple[TrialOutcome, TrialOutcome]:
    """Return the outcomes under `feedback` and under the mapper."""
    rigid_pos = _run(trial.changed(mapping="off", cables=False))[1] if is_fixed else None

    def outcome(mapping: str) -> TrialOutcome:
        result, joint_pos = _run(trial.changed(mapping=mapping))
        error = np.nan if result.joint_mae is None else result.joint_mae
        if rigid_pos is not None:
            ticks = min(len(joint_pos), len(rigid_pos))
            error = float(np.abs(joint_pos[:ticks] - rigid_pos[:ticks]).mean())
        return TrialOutcome(result.completed, error)

    return outcome("feedback"), outcome("on")


def _run(settings: Settings) -> tuple[RunResult, Array]:
    """Return a run's result, and its measured joint angles (ticks, joints)."""
    joint_pos: list[Array] = []
    loop = Loop(
        resolve(settings).without_idle_mapper(),
        on_reference=lambda command: joint_pos.append(command.state.sensors.joint_pos),
    )
    return loop.run_to_end(), np.array(joint_pos)


def _plant_like(identified: IdentifiedTransmission, calibration: Calibration) -> dict[str, Any]:
    """Return the YAML of a plant with the identified robot's typical cable, gearbox and lags."""
    model, robot = identified.model, calibration.robot
    motors, ratio = model.motors, calibration.ratio

    def typical(values: Tensor, unit: Array | float = 1.0) -> float:
        return float(np.median(values.numpy() / unit))

    # A linear cable stands in for one that stiffens, with the mean of its two slopes.
    stiffness = typical(motors.stiffness + motors.stiffening / 2, calibration.motor_gain(robot.kp))
    hysteresis = typical(motors.load_hysteresis)
    *_, current_noise = identified.noise
    current_limit = calibration.motor_torque * identified.sensors.current_per_torque.abs().numpy()
    return {
        "format": 1,
        "cables": {
            "stiffness": min(stiffness, MAX_STIFFNESS),
            "damping": CABLE_DAMPING_S,
            "backlash": typical(motors.backlash, ratio),
            "friction": typical(model.friction, robot.torque),
            "load_friction": typical(model.load_friction, ratio),
            "spread": {"ratio": 0.0, "zero": 0.01},
        },
        "cable_effects": {"hysteresis": hysteresis if hysteresis > MIN_HYSTERESIS else 0.0},
        "delay_ms": 1000.0 * identified.delays_s.median,
        "noise": {"current": typical(current_noise, current_limit)},
        "drive_effects": {
            "friction": typical(motors.gear_friction, calibration.motor_torque),
            "load_friction": typical(motors.gear_load_friction),
        },
        "sensor_effects": _sensors_like(identified.sensors),
    }


def _sensors_like(sensors: SensorModel) -> dict[str, float]:
    """Return a plant's `sensor_effects`, with lags near these."""
    joint_ms, joint_vel_ms, motor_vel_ms, current_ms = (1000.0 * sensors.lag_s).tolist()
    effects = {
        "extra_joint_delay_ms": joint_ms,
        "velocity_filter_ms": motor_vel_ms,
        "current_filter_ms": current_ms,
    }
    # A plant's joint velocity is filtered as its motors' is, or with `encoder_bits` is a
    # difference over one tick, which lags by half a tick. The nearer of the two is taken.
    beyond_angle_ms = joint_vel_ms - joint_ms
    if abs(beyond_angle_ms - 1000.0 * PERIOD_S / 2) < abs(beyond_angle_ms - motor_vel_ms):
        effects["encoder_bits"] = ENCODER_BITS
    return effects
