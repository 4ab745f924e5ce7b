"""The config of the reference stage, and its builder."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tendon_wbc import shipped
from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference.folders import Policy
from tendon_wbc.motion import clip
from tendon_wbc.motion.clip import Clip
from tendon_wbc.motion.transitions import TransitionPlanner
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.excitation import LoadedExcitation, plan_excitation
from tendon_wbc.runtime.settings import NO_MOTION, ReferenceSettings


@dataclass(frozen=True)
class ReferenceConfig:
    """The clips that a policy is asked to follow, and whether its robot hangs on the gantry."""

    kinematics: Kinematics
    policy: Policy
    hangs: bool
    playlist_paths: list[Path] = field(default_factory=list)
    repeat_for_ticks: int = 0
    """The playlist is repeated as often as it fits into this time, and at least once."""
    lead_in_ticks: int = 0

    @property
    def can_fall(self) -> bool:
        return not (self.hangs or self.kinematics.robot.is_fixed)

    @cached_property
    def playlist(self) -> list[Clip]:
        clips = {path: clip.load(path, self.kinematics) for path in self.playlist_paths}
        return [clips[path] for path in self.playlist_paths]

    def motion_path(self, name: str) -> Path:
        """Return the file of a requested motion. An empty name asks for the default.

        That is the policy's own motion. A fixed base has no policy, so it is the playlist's first.
        """
        if not name and self.kinematics.robot.is_fixed and self.playlist_paths:
            return self.playlist_paths[0]
        return self.policy.motion_path(name)

    def build_stage(self) -> ReferenceStage:
        takes_steps = not self.hangs and self.policy.takes_steps
        playlist = self.playlist
        if playlist and self.repeat_for_ticks:
            cycle_ticks = TransitionPlanner(self.kinematics, takes_steps).cycle_ticks(playlist)
            playlist = playlist * max(self.repeat_for_ticks // cycle_ticks, 1)
        standing = standing_clip(self.policy, self.kinematics)
        return ReferenceStage(self.kinematics, standing, playlist, self.lead_in_ticks, takes_steps)


def configure_reference(
    settings: ReferenceSettings, policy: Policy, kinematics: Kinematics
) -> ReferenceConfig:
    """Return the config of a run that has a policy. No clip is loaded yet."""
    hangs = hangs_on_gantry(settings, policy, kinematics.robot)
    if settings.excite and hangs:
        raise InputError("loaded excitation needs a policy that balances")
    paths = _playlist_paths(settings, policy, kinematics.robot)
    config = ReferenceConfig(kinematics, policy, hangs, paths)
    if not settings.excite:
        return config
    # Only the plan's timing matters here, and that is the same for any seed and calibration.
    excitation = plan_excitation(settings, 0, Calibration.nominal(kinematics.robot), policy)
    assert isinstance(excitation, LoadedExcitation)
    plan_ticks = excitation.build_stage().ticks
    return replace(config, repeat_for_ticks=plan_ticks, lead_in_ticks=excitation.lead_in_ticks)


def hangs_on_gantry(settings: ReferenceSettings, policy: Policy, robot: Robot) -> bool:
    """Return whether the robot must hang while it follows its reference."""
    return not robot.is_fixed and (settings.gantry or not policy.balances)


def stream_refusal(settings: ReferenceSettings, policy: Policy) -> str | None:
    """Return why this run can never follow a stream, or None if it can."""
    if settings.excite:
        return "an excitation plays only its own clips"
    if not policy.tracks_any_clip:
        return "the policy was trained on one clip, and cannot follow anything else"
    return None


def standing_clip(policy: Policy | None, kinematics: Kinematics) -> Clip:
    """Return the one frame in which the robot stands while it plays nothing."""
    if policy and not policy.tracks_any_clip and (path := policy.default_motion()):
        return clip.load(path, kinematics).held_at(0)
    return clip.standing(kinematics, (policy or kinematics.robot).default_pos)


def _playlist_paths(settings: ReferenceSettings, policy: Policy, robot: Robot) -> list[Path]:
    if settings.motion == [NO_MOTION]:
        return []
    motions = shipped.motions(robot.is_fixed)
    if settings.motion:
        return [motions.locate(name) for name in settings.motion]
    if settings.excite:
        names = robot.description.gentle_motions if policy.tracks_any_clip else []
        return [motions.locate(name) for name in names]
    default = policy.default_motion()
    return [default] if default else []
