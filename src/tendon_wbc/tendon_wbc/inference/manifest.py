"""The schemas of `manifest.yaml`, which describes a policy's or a mapper's inputs and outputs."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from tendon_wbc.files import Schema
from tendon_wbc.robot.calibration import CalibrationFile

MAX_HISTORY = 200
HistoryLength = Annotated[int, Field(ge=1, le=MAX_HISTORY)]
Objective = Literal["rigid-equivalent", "paper"]
TransitionKind = Literal["blend", "steps"]


class ObservationTerm(Schema):
    """One part of the observation, over the last `history` ticks.

    Its values are clipped and then scaled, or the other way round with `scale_first`. Names joined
    by `+` make one term, whose values stay together within each tick.
    """

    name: str
    history: HistoryLength = 1
    clip: tuple[float, float] | None = None
    scale: list[float] | None = None
    scale_first: bool = False


class ObservationSpec(Schema):
    """The terms of a network's input, and their layout, in which the oldest tick comes first.

    `by_term` keeps each term's history together, and `by_tick` keeps each tick's terms together.
    """

    layout: Literal["by_term", "by_tick"] = "by_term"
    terms: list[ObservationTerm] = Field(min_length=1)

    @model_validator(mode="after")
    def _histories_fit_the_layout(self) -> "ObservationSpec":
        if self.layout == "by_tick" and len({term.history for term in self.terms}) > 1:
            raise ValueError("the layout by_tick needs the same history for every term")
        return self


class PolicyJoint(Schema):
    """One joint's gains, default angle and part of equation 3. Angles are in rad.

    Its target is base + offset + scale × action, clipped to the limits. The base is the reference's
    angle for a residual action, and 0 for an absolute one.
    """

    kp: PositiveFloat
    kd: NonNegativeFloat
    default: float
    scale: float
    offset: float = 0.0
    limits: tuple[float, float] | None = None


class ActionSpec(Schema):
    """Whether actions are added to the reference, and the bound on their size."""

    form: Literal["residual", "absolute"]
    clip: PositiveFloat | None = None


class _Manifest(Schema):
    @model_validator(mode="before")
    @classmethod
    def _require_kind(cls, content: Any) -> Any:
        """Refuse the wrong kind of manifest first, since all its other keys would be errors too."""
        (expected,) = get_args(cls.model_fields["kind"].annotation)
        if isinstance(content, dict) and content.get("kind", expected) != expected:
            raise ValueError(f"describes a {content['kind']}, but a {expected} is needed")
        return content


class PolicyManifest(_Manifest):
    """A policy's manifest. `joints` is in the order of the network's inputs and outputs.

    `motion` is its default clip: a file in the folder, or a shipped name. If `balances` is false,
    the simulated robot hangs. The observation is normalised by `observation_mean` and
    `observation_std` in `arrays.npz`.

    `stands_in` is the pose of the reference while no clip plays. A policy that was trained on one
    `motion` needs that motion's first frame, since in any other pose it may walk off.

    `transitions` names the ways into and out of clips that the policy was trained on, which are the
    ones that the reference stage plays for it.
    """

    format: Literal[1]
    kind: Literal["policy"]
    robot: str
    balances: bool = True
    motion: str | None = None
    stands_in: Literal["default_pose", "first_frame"] = "default_pose"
    transitions: TransitionKind = "blend"
    observation: ObservationSpec
    action: ActionSpec
    joints: dict[str, PolicyJoint]
    provenance: dict[str, Any]


class ServoGains(Schema):
    """The PD gains that a mapper was fitted for, as seen from the joint like the robot's own."""

    kp: PositiveFloat
    kd: NonNegativeFloat


class MapperManifest(_Manifest):
    """A mapper's manifest. `joints` is in the order of the network's inputs and outputs.

    Motors are in the order of their joints. `delay_ms` is the range of command delays that the
    mapper was trained for. `history` is the number of ticks of features that the network sees.
    `calibration` was fitted from the same bags, and has their origin.

    Let s be the target, joint position and velocity, motor position, velocity and current, and last
    command, one after another. With the arrays of `arrays.npz`, the features are
    `feature_matrix` s + `feature_offset`, and the command is `linear_matrix` s + `linear_offset`
    plus the network's output.
    """

    format: Literal[1]
    kind: Literal["mapper"]
    robot: str
    objective: Objective = "rigid-equivalent"
    history: HistoryLength
    delay_ms: tuple[NonNegativeFloat, NonNegativeFloat]
    joints: dict[str, ServoGains]
    calibration: CalibrationFile
    provenance: dict[str, Any]
