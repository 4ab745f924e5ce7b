"""What both a run and its replay derive from the settings and the policy."""

from pathlib import Path

from tendon_wbc import shipped
from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.excitation import trajectories
from tendon_wbc.excitation.stages import (
    LEAD_IN_TICKS,
    HangingExcitationStage,
    LoadedExcitationStage,
)
from tendon_wbc.inference.manifest import PolicyManifest
from tendon_wbc.inference.model import Model
from tendon_wbc.motion import clip
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import Array


def robot(settings: Settings) -> Robot:
    mjcf = Path(settings.model) if settings.model else None
    return Robot.load(shipped.ROBOTS.locate(settings.robot), mjcf)


def own_motion(policy: Model[PolicyManifest] | None) -> Path | None:
    """The clip that the policy's manifest names: one in its folder, or a shipped one."""
    if not policy or not (name := policy.manifest.motion):
        return None
    beside = policy.folder / name
    return beside if beside.is_file() else shipped.MOTIONS.locate(name)


def standing(
    policy: Model[PolicyManifest] | None, default_pos: Array, kinematics: Kinematics
) -> clip.Clip:
    own = own_motion(policy)
    if own and policy and policy.manifest.stands_in == "first_frame":
        return clip.load(own, kinematics).held(0)
    return clip.standing(kinematics, default_pos)


def takes_steps(settings: Settings, policy: Model[PolicyManifest] | None) -> bool:
    """Return whether transitions step: the policy was trained on steps, and stands on the floor."""
    if policy is None or settings.gantry or not policy.manifest.balances:
        return False
    return policy.manifest.transitions == "steps"


def excitation(
    settings: Settings, unit: Calibration, policy: PolicyStage | None
) -> HangingExcitationStage | LoadedExcitationStage:
    servo = policy or unit.robot
    if settings.loaded:
        plan = trajectories.loaded(unit, servo.kp, settings.seed)[settings.skip :]
        return LoadedExcitationStage(plan, unit, LEAD_IN_TICKS * settings.hardware)
    plan = trajectories.hanging(unit, settings.seed)[settings.skip :]
    return HangingExcitationStage(plan, unit, servo.kp, servo.kd)
