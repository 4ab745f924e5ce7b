"""A robot's YAML: its joints, motors, gains, limits, links and transmission chains."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from tendon_wbc import names
from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.signals import Array

WORLD = "world"
"""MuJoCo's name for the body that never moves. It is the root of a robot with a fixed base."""
RATIO_RANGE = (0.02, 1000.0)
"""The least and the greatest magnitude of a joint's `ratio`."""
MAX_CONDITION = 1e3
"""The largest condition number of a routing at which the motors still determine the joints."""


def _added_key(default: Any, **constraints: Any) -> Any:
    """Return a field that is left out of a dump at its default.

    Bags and trials hold the hash of a description, which a newer key must not change.
    """
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


def determines_joints(matrix: Array) -> bool:
    """Return whether the motors' angles C q determine the joints', whatever each motor's ratio."""
    return bool(np.linalg.cond(matrix / np.diag(matrix)[:, None]) < MAX_CONDITION)


class Drive(Schema):
    """A motor type, as seen from its joint, in SI units.

    An action of 1 asks for the fraction `kappa` of its full `torque`.
    """

    kp: PositiveFloat
    kd: PositiveFloat
    torque: PositiveFloat
    armature: PositiveFloat
    speed: PositiveFloat = 20.0
    current: PositiveFloat | None = None
    """What the driver reads at the full `torque`, if it does not read N·m."""
    kappa: PositiveFloat = 0.25


class Joint(Schema):
    """One joint and the motor that drives it. Angles are in rad.

    `sweep` is the range that excitation may use. `motor` is by default the joint's own name.
    `ratio` is how far that motor turns when the joint alone turns by 1 rad, through gears and
    spools, and is negative if it turns the other way. `vendor_index` is the joint's number in files
    that have no names.
    """

    drive: str
    limits: tuple[float, float]
    sweep: tuple[float, float]
    default: float = 0.0
    motor: str | None = None
    ratio: float = _added_key(1.0)
    vendor_index: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_one_motor(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        if "motors" in content or isinstance(content.get("motor"), list):
            raise ValueError(
                "name one `motor`; more motors than joints are not supported, and two joints that "
                "share two motors go under their chain's `differentials`"
            )
        if content.get("passive"):
            raise ValueError("is `passive`, and passive joints are not supported")
        if content.get("drive") is None:
            raise ValueError("needs a `drive`, since passive joints are not supported")
        if content.get("ratio") == 0:
            raise ValueError("needs a `ratio` other than 0, since passive joints are not supported")
        return content

    @model_validator(mode="after")
    def _ranges_nest(self) -> "Joint":
        low, high = self.limits
        sweep_low, sweep_high = self.sweep
        if low >= high:
            raise ValueError("limits must be [low, high], with the lower one first")
        if low < -2 * np.pi or high > 2 * np.pi:
            raise ValueError("limits must be in radians, within one turn of zero")
        if sweep_low >= sweep_high:
            raise ValueError("sweep must be [low, high], with the lower one first")
        if sweep_low < low or sweep_high > high:
            raise ValueError("sweep must be inside the limits")
        if not low <= self.default <= high:
            raise ValueError("default must be inside the limits")
        if not RATIO_RANGE[0] <= abs(self.ratio) <= RATIO_RANGE[1]:
            raise ValueError("ratio must be from {:g} to {:g} in size".format(*RATIO_RANGE))
        return self


class Chain(Schema):
    """A group of joints whose cables may pull on one another.

    `coupling[a][b]` is how far a's motor must turn when b alone turns by 1 rad.

    Each pair [a, b] of `differentials` shares its two motors. With the joints' ratios r, a's motor
    turns by r_a a + r_b b, and b's by r_a a − r_b b.

    Two joints that pull on each other through `coupling` alone do not share their drives as a
    differential does, so each is stiffer than its `kp`.
    """

    joints: list[str] = Field(min_length=1)
    coupling: dict[str, dict[str, float]] = Field(default={})
    differentials: list[tuple[str, str]] = _added_key([])

    @model_validator(mode="after")
    def _differentials_are_pairs(self) -> "Chain":
        paired = [name for pair in self.differentials for name in pair]
        for name in paired:
            if name not in self.joints:
                raise ValueError(
                    f"differentials must name joints of their chain, and {name} is not one of them"
                )
            if paired.count(name) > 1:
                raise ValueError(f"differentials name {name} twice")
        for a, b in self.differentials:
            if b in self.coupling.get(a, {}) or a in self.coupling.get(b, {}):
                raise ValueError(
                    f"{a} and {b} are a differential; remove the coupling between them"
                )
        return self

    @model_validator(mode="after")
    def _coupling_stays_inside(self) -> "Chain":
        for joint, ratios in self.coupling.items():
            if joint in ratios:
                raise ValueError(f"the coupling of {joint} names that joint itself; remove it")
            if outside := [name for name in (joint, *ratios) if name not in self.joints]:
                raise ValueError(
                    f"the coupling of {joint} must name only joints of its chain, "
                    f"which lacks {', '.join(outside)}"
                )
        return self


class Imu(Schema):
    """The link that carries the IMU, and the IMU's orientation (wxyz) in that link's frame."""

    link: str
    quat: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _unit_length(self) -> "Imu":
        if abs(np.linalg.norm(self.quat) - 1.0) > 0.01:
            raise ValueError("quat must be a unit quaternion, wxyz")
        return self


class Limbs(Schema):
    """The links at each leg's hip, knee and ankle, and at each arm's shoulder, elbow and wrist.

    Only retargeting and the making of clips need them.
    """

    left_leg: tuple[str, str, str]
    right_leg: tuple[str, str, str]
    left_arm: tuple[str, str, str]
    right_arm: tuple[str, str, str]


class FeedbackConfig(Schema):
    """The `feedback` mapping's gain, and the bound on its correction in rad."""

    gain: float = Field(default=0.5, ge=0.0, le=1.0)
    bound: NonNegativeFloat = 0.4


class SupervisorLimits(Schema):
    """The supervisor's thresholds. docs/supervisor.md explains each."""

    tilt: PositiveFloat = 1.4
    overtravel: NonNegativeFloat = 0.5
    mapper_torque: PositiveFloat = 1.0
    command_torque: PositiveFloat = 2.0
    command_speed: PositiveFloat = 4.0
    past_limits: PositiveFloat = 0.3
    overspeed: PositiveFloat = 2.0
    overcurrent: PositiveFloat = 1.5
    sustained_current: PositiveFloat = 0.7
    warm_celsius: float = 80.0
    hot_celsius: float = 100.0
    cable_stiffness: PositiveFloat = 1.0
    cable_slack: PositiveFloat = 0.15
    cable_broken: PositiveFloat = 0.35
    encoder_travel: PositiveFloat = 0.12
    late_ticks: int = Field(default=2, ge=0)
    stall_seconds: float = Field(default=0.25, ge=0.05)
    blend_seconds: float = Field(default=0.5, ge=0.1)
    hold_seconds: float = Field(default=2.0, ge=0.1)


class RobotDescription(Schema):
    """A robot's YAML file. docs/robots.md explains each key."""

    format: Literal[1]
    name: str
    model: str | None = None
    base: Literal["floating", "fixed"] = _added_key("floating")
    root: str
    anchor: str
    imu: Imu
    tracked_links: list[str]
    feet: list[str]
    end_effectors: list[str]
    limbs: Limbs | None = None
    drives: dict[str, Drive]
    joints: dict[str, Joint] = Field(min_length=1)
    chains: dict[str, Chain]
    feedback: FeedbackConfig = FeedbackConfig()
    gentle_motions: list[str] = Field(default=[])
    trial_push: float = Field(default=0.0, ge=0.0, le=10.0)
    supervisor: SupervisorLimits = SupervisorLimits()
    on_fault: Literal["damp", "hold"] = _added_key("damp")
    may_touch: list[tuple[str, str]] = _added_key([])
    """The pairs of links that excitation's collision check leaves out."""

    @model_validator(mode="before")
    @classmethod
    def _fixed_base_implies(cls, content: Any) -> Any:
        """Fill in the keys of a fixed base, whose root is the world. It has no real IMU."""
        if not isinstance(content, dict) or content.get("base") != "fixed":
            return content
        implied: dict[str, Any] = {"root": WORLD, "anchor": WORLD, "tracked_links": [WORLD]}
        implied |= {"imu": Imu(link=WORLD).model_dump(mode="json")}
        implied |= {"feet": [], "end_effectors": [], "limbs": None}
        if unused := [key for key, value in implied.items() if content.get(key, value) != value]:
            raise ValueError(f"a robot with a fixed base has no {', '.join(unused)}; remove that")
        return content | implied

    @model_validator(mode="after")
    def _names_resolve(self) -> "RobotDescription":
        for name, joint in self.joints.items():
            if joint.drive not in self.drives:
                is_passive = joint.drive.lower() in ("none", "passive")
                hint = ", and passive joints are not supported" if is_passive else ""
                raise ValueError(
                    f"{name}: no drive {joint.drive}; have {', '.join(self.drives)}{hint}"
                )
        for link in [self.root, self.anchor, *self.feet, *self.end_effectors]:
            if link not in self.tracked_links:
                raise ValueError(f"{link} must be among the tracked_links")
        chained = [name for chain in self.chains.values() for name in chain.joints]
        motors = [joint.motor or name for name, joint in self.joints.items()]
        names.indices_of(list(self.joints), chained, f"{self.name}'s chains", "joint")
        if shared := [motor for motor in motors if motors.count(motor) > 1]:
            raise ValueError(
                f"the motor {shared[0]} is named twice; each joint needs a motor of its own, since "
                "passive joints are not supported"
            )
        return self

    @model_validator(mode="after")
    def _routing_is_invertible(self) -> "RobotDescription":
        for name, chain in self.chains.items():
            if not determines_joints(self.chain_routing(chain)):
                raise ValueError(
                    f"the routing of the chain {name} is singular: {', '.join(chain.joints)} can "
                    "move while their motors stand still; check the signs in its `coupling`"
                )
        return self

    def chain_routing(self, chain: Chain) -> Array:
        """Return one chain's block of the routing C, in the order of its joints."""
        matrix = np.diag([self.joints[name].ratio for name in chain.joints])
        index = chain.joints.index
        for driven_joint, ratios in chain.coupling.items():
            for joint, ratio in ratios.items():
                matrix[index(driven_joint), index(joint)] = ratio
        for pair in chain.differentials:
            indices = [index(name) for name in pair]
            block = np.ix_(indices, indices)
            matrix[block] = np.array([[1.0, 1.0], [1.0, -1.0]]) * np.diag(matrix[block])
        return matrix


class Robot:
    """A robot's description as arrays. Motor k drives joint k, and both keep the YAML's order.

    Attributes:
        joints, motors, links: The names of the joints, the motors and the tracked links.
        kp, kd, torque, armature, speed, current, kappa: Each joint's `Drive`, as arrays (joints,).
        ratio: How far each motor turns for 1 rad of its own joint, with its sign: C's diagonal.
        motor_share: The share of its joint's `Drive` that each motor gives: 1, or ½ in a
            differential. `Calibration.nominal` has the motors' own torques, speeds and gains.
        limits, sweep: The low and high ends (2, joints) of each joint's ranges, in rad.
        wider_range_sign: For each joint, the sign of the side on which it can turn further.
        name_rank: Each joint's place in alphabetical order. Random draws are made in that order,
            so that reordering the YAML changes no result.
        chains: The joint indices of each chain.
        root, anchor, feet, end_effectors: Indices into `links`.
        is_height_checked: For each link, whether a run fails when it is too high or too low.
        imu_mount: The IMU's orientation (4,) in its link's frame.
        is_fixed: Whether the base is bolted down. The world is then its root and its only tracked
            link, and its `Sensors` hold an upright, still IMU and no root position.
    """

    def __init__(self, description: RobotDescription, model: Path | None = None) -> None:
        self.description = description
        self._mjcf = model
        self.name = description.name
        self.is_fixed = description.base == "fixed"
        joints = description.joints.values()
        drives = [description.drives[joint.drive] for joint in joints]
        self.joints = list(description.joints)
        self.motors = [joint.motor or name for name, joint in description.joints.items()]
        self.name_rank = np.argsort(np.argsort(self.joints))
        self.kp = np.array([drive.kp for drive in drives])
        self.kd = np.array([drive.kd for drive in drives])
        self.torque = np.array([drive.torque for drive in drives])
        self.armature = np.array([drive.armature for drive in drives])
        self.speed = np.array([drive.speed for drive in drives])
        self.current = np.array([drive.current or drive.torque for drive in drives])
        self.kappa = np.array([drive.kappa for drive in drives])
        self.default_pos = np.array([joint.default for joint in joints])
        self.limits: Array = np.array([joint.limits for joint in joints]).T
        self.wider_range_sign: Array = np.where(self.limits.sum(axis=0) < 0.0, -1.0, 1.0)
        self.sweep: Array = np.array([joint.sweep for joint in joints]).T
        self.chains = [
            [self.joints.index(name) for name in chain.joints]
            for chain in description.chains.values()
        ]
        self.ratio = np.diag(self.routing())
        pairs = [pair for chain in description.chains.values() for pair in chain.differentials]
        self.motor_share = np.where(np.isin(self.joints, np.ravel(pairs).astype(str)), 0.5, 1.0)
        self.links = description.tracked_links
        self.root = self.links.index(description.root)
        self.anchor = self.links.index(description.anchor)
        self.feet = [self.links.index(name) for name in description.feet]
        self.end_effectors = [self.links.index(name) for name in description.end_effectors]
        self.is_height_checked = np.isin(range(len(self.links)), [self.anchor, *self.end_effectors])
        self.imu_mount = np.array(description.imu.quat) / np.linalg.norm(description.imu.quat)

    @classmethod
    def load(cls, path: Path, model: Path | None = None) -> "Robot":
        """Read a robot's YAML. `model` takes the place of the MJCF that the YAML names."""
        description = read_yaml(RobotDescription, path)
        if model is None and description.model:
            model = path.parent / description.model
        return cls(description, model)

    def mjcf(self) -> Path:
        """Return the path of the robot's MJCF, which must exist."""
        if self._mjcf is None:
            raise InputError(f"the robot {self.name} ships without an MJCF: give one with --model")
        if not self._mjcf.is_file():
            raise InputError(
                f"{self._mjcf}: no such MJCF file; a robot's `model` is relative to its YAML"
            )
        return self._mjcf

    def joint_index(self, joint: str) -> int:
        """Return the index of a joint that a user has named."""
        if joint not in self.joints:
            raise InputError(f"{joint}: no such joint; the robot has {', '.join(self.joints)}")
        return self.joints.index(joint)

    def past_limits(self, joint_pos: Array) -> Array:
        """Return how far each joint is past its limits, in rad. It is negative inside them."""
        return np.maximum(self.limits[0] - joint_pos, joint_pos - self.limits[1])

    def routing(self) -> Array:
        """Return C (motors, joints) as it was designed: motor angle per joint angle."""
        matrix = np.zeros((len(self.joints), len(self.joints)))
        for indices, chain in zip(self.chains, self.description.chains.values(), strict=True):
            matrix[np.ix_(indices, indices)] = self.description.chain_routing(chain)
        return matrix

    def in_order(self, joints: Sequence[str], source: object) -> "Robot":
        """Return this robot with its joints in another order. An error names `source`."""
        names.indices_of(self.joints, joints, source, "joint")
        ordered = {name: self.description.joints[name] for name in joints}
        return Robot(self.description.model_copy(update={"joints": ordered}), self._mjcf)

    def match(self, made_for: str, joints: Sequence[str], source: object) -> names.Indices:
        """Return the index of each of this robot's joints in a file's list of `joints`.

        A file that was made for another robot, or for other joints, is refused.
        """
        if made_for != self.name:
            raise MismatchError(
                f"{source}: made for the robot {made_for} ({len(joints)} joints), "
                f"not for {self.name} ({len(self.joints)} joints)"
            )
        return names.indices_of(self.joints, joints, source, "joint")
