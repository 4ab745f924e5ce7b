"""The two kinds of excitation run, each with its plan and the builder of its stage."""

from dataclasses import dataclass

from tendon_wbc.excitation import trajectories
from tendon_wbc.excitation.stages import HangingExcitationStage, LoadedExcitationStage
from tendon_wbc.excitation.trajectories import SineTrajectory
from tendon_wbc.inference.folders import Policy
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.runtime.settings import RunKindSettings
from tendon_wbc.signals import Array, ticks

HARDWARE_LEAD_IN_TICKS = ticks(10.0)
"""A real robot first only balances for this long, while its operator slackens the rope."""


@dataclass(frozen=True)
class HangingExcitation:
    """The robot hangs or is bolted down, and the motors follow sines with these joint gains."""

    plan: list[SineTrajectory]
    calibration: Calibration
    kp: Array
    kd: Array

    def build_stage(self) -> HangingExcitationStage:
        return HangingExcitationStage(self.plan, self.calibration, self.kp, self.kd)


@dataclass(frozen=True)
class LoadedExcitation:
    """The policy balances the robot, and small sines are added to its motor commands."""

    plan: list[SineTrajectory]
    calibration: Calibration
    lead_in_ticks: int

    def build_stage(self) -> LoadedExcitationStage:
        return LoadedExcitationStage(self.plan, self.calibration, self.lead_in_ticks)


Excitation = HangingExcitation | LoadedExcitation


def plan_excitation(
    settings: RunKindSettings, seed: int, calibration: Calibration, policy: Policy | None
) -> Excitation:
    """Draw the trajectories. The gains are the policy's, or without one those of the drives."""
    gains = policy or calibration.robot
    if settings.loaded:
        plan = trajectories.loaded_trajectories(calibration, gains.kp, seed)[settings.skip :]
        lead_in_ticks = HARDWARE_LEAD_IN_TICKS if settings.hardware else 0
        return LoadedExcitation(plan, calibration, lead_in_ticks)
    plan = trajectories.hanging_trajectories(calibration, seed)[settings.skip :]
    return HangingExcitation(plan, calibration, gains.kp, gains.kd)
