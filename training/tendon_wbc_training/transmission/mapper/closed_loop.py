"""Tries a mapper against `feedback` in MuJoCo, under the robot's own policy.

This check shares no code with the model that trained the mapper. Masses come from the MJCF and
rotors from the robot's YAML. Of the identified model it takes only typical sizes and the delays.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from torch import Tensor
from tqdm import trange

from tendon_wbc.errors import InputError
from tendon_wbc.files import write_yaml
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.run import RunResult
from tendon_wbc.runtime.settings import PolicySettings, Settings
from tendon_wbc.signals import PERIOD_S, Array
from tendon_wbc_training.transmission.identification.identify import IdentifiedTransmission
from tendon_wbc_training.transmission.identification.sensor_model import SensorModel
from tendon_wbc_training.transmission.mapper.adapt import adapt_mapper

PAIRS = 6
TRIAL_S = 10.0
FIRST_SEED = 2**31
"""Far from the seeds of anyone's trials."""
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


@dataclass(frozen=True)
class ClosedLoopCheck:
    """Paired runs under `feedback` and under the mapper, or the reason why there are none."""

    pairs: list[tuple[RunResult, RunResult]]
    skipped_because: str | None = None

    def failure(self) -> str | None:
        """Return why the mapper fails, or None if it passes or could not be tried."""
        if not self.pairs:
            return None
        (feedback_count, on_count), (feedback_error, on_error) = self._figures()
        if on_count < feedback_count:
            return f"it completes {on_count} trials where `feedback` completes {feedback_count}"
        if not on_error <= MAX_ERROR_FACTOR * feedback_error:
            return f"its joint error is {on_error:.3f} rad, and `feedback`'s {feedback_error:.3f}"
        return None

    def content(self) -> dict[str, Any]:
        """Return the check as `--json` prints it, with a sentence for the report."""
        if not self.pairs:
            return {"summary": f"It was not tried under a policy: {self.skipped_because}."}
        counts, errors = self._figures()
        return {
            "trials": len(self.pairs),
            "completed": dict(zip(("feedback", "on"), counts, strict=True)),
            "joint_mae": dict(zip(("feedback", "on"), errors, strict=True)),
            "summary": f"On a simulated robot under its policy, it completed {counts[1]} of "
            f"{len(self.pairs)} trials with a joint error of {errors[1]:.4f} rad. `feedback` "
            f"completed {counts[0]}, with {errors[0]:.4f}.",
        }

    def _figures(self) -> tuple[list[int], list[float]]:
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
    robot = calibration.robot
    with TemporaryDirectory() as scratch:
        plant, adapted = Path(scratch) / "plant.yaml", Path(scratch) / "mapper"
        write_yaml(_plant_like(identified, calibration), plant)
        robot_and_policy = {
            name: getattr(recorded_with, name) for name in PolicySettings.model_fields
        }
        push = PUSH_SHARE * robot.description.trial_push
        settings = Settings(
            **robot_and_policy, plant=str(plant), mapper=str(adapted), push=push, seconds=TRIAL_S
        )
        try:
            adapt_mapper(mapper, Calibration.nominal(robot), adapted)
            config = resolve(settings.changed(mapping="on"))
            config.robot.mjcf()
        except InputError as error:
            return ClosedLoopCheck([], str(error).replace(str(mapper), "the mapper"))
        knows_one_motion = config.policy and config.policy.manifest.stands_in == "first_frame"
        gentle = [] if knows_one_motion else robot.description.gentle_motions
        pairs = []
        for pair in trange(PAIRS, desc="closed loop", disable=None):
            motion = [gentle[pair % len(gentle)]] if gentle else []
            trial = settings.changed(motion=motion, seed=FIRST_SEED + pair, unit=pair)
            pairs.append(
                (_run(trial.changed(mapping="feedback")), _run(trial.changed(mapping="on")))
            )
    return ClosedLoopCheck(pairs)


def _run(settings: Settings) -> RunResult:
    return Loop(resolve(settings).without_idle_mapper()).finish()


def _plant_like(identified: IdentifiedTransmission, calibration: Calibration) -> dict[str, Any]:
    """Return the YAML of a plant with the identified robot's typical cable, gearbox and lags."""
    model, robot = identified.model, calibration.robot
    motors, ratio = model.motors, np.abs(np.diag(calibration.matrix))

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
