"""Finds the policy and the mapper that the settings name, and builds their stages."""

from tendon_wbc import shipped
from tendon_wbc.control.mapper import MapperStage
from tendon_wbc.control.policy import PassThroughStage, PolicyStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.folders import MapperFolder, NoPolicy, Policy, PolicyFolder
from tendon_wbc.inference.manifest import MapperManifest, PolicyManifest
from tendon_wbc.robot.description import Robot
from tendon_wbc.runtime.settings import MapperSettings, PolicySettings, RunKindSettings
from tendon_wbc.safety.gains import require_gains_near_drives


def find_policy(settings: PolicySettings, robot: Robot) -> Policy:
    """Return the policy that is named, or else the one that ships. A fixed base needs none."""
    if settings.policy is None and robot.is_fixed:
        return NoPolicy(robot)
    if settings.policy is None and robot.name not in shipped.POLICIES.entries():
        raise InputError(
            f"no policy ships for the robot {robot.name}: give one with --policy, "
            "such as `tendon-train policy import` writes"
        )
    name = robot.name if settings.policy is None else settings.policy
    policy = PolicyFolder(shipped.POLICIES.locate(name), robot)
    require_gains_near_drives(policy.kp, policy.kd, robot, policy.path)
    return policy


def find_policy_of_run(settings: RunKindSettings, robot: Robot) -> Policy | None:
    """Return the run's policy, or None for a hanging excitation that has none.

    Such an excitation uses only a policy's gains. On hardware, it does not fall back to the
    shipped policy.
    """
    has_default = robot.name in shipped.POLICIES.entries() and not settings.hardware
    if settings.runs_policy or settings.policy is not None or has_default:
        return find_policy(settings, robot)
    return None


def find_mapper(settings: MapperSettings, robot: Robot) -> MapperFolder:
    """Return the mapper that is named, or else the one that ships for the robot."""
    if settings.mapper is None and robot.name not in shipped.MAPPERS.entries():
        raise InputError(
            f"no mapper ships for the robot {robot.name}: give one with --mapper, "
            "such as `tendon-train mapper fit` writes"
        )
    name = robot.name if settings.mapper is None else settings.mapper
    return MapperFolder(shipped.MAPPERS.locate(name), robot)


def build_policy(policy: Policy, robot: Robot, backend: Backend) -> PolicyStage | PassThroughStage:
    if isinstance(policy, NoPolicy):
        return PassThroughStage(robot)
    return PolicyStage(model.load(PolicyManifest, policy.path, backend), robot)


def build_mapper(mapper: MapperFolder, robot: Robot, backend: Backend) -> MapperStage:
    return MapperStage(model.load(MapperManifest, mapper.path, backend), robot)
