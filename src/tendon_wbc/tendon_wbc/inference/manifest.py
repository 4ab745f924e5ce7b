"""`manifest.yaml`: all that a network needs around it to be a policy or a mapper."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from tendon_wbc.files import Schema
from tendon_wbc.robot.calibration import CalibrationFile

MAX_HISTORY = 200
History = Annotated[int, Field(ge=1, le=MAX_HISTORY)]
Objective = Literal["rigid-equivalent", "paper"]
Transitions = Literal["blend", "steps"]


class Term(Schema):
    """One part of the observation: clipped, then scaled, over the last `history` ticks.

    Names joined by `+` make one term, whose values stay together within each tick.
    """

    name: str
    history: History = 1
    clip: tuple[float, float] | None = None
    scale: list[float] | None = None
    scale_first: bool = False


class Observation(Schema):
    """Oldest first. `by_term` keeps each term's history together; `by_tick` each tick's terms."""

    layout: Literal["by_term", "by_tick"] = "by_term"
    terms: list[Term] = Field(min_length=1)

    @model_validator(mode="after")
    def _ticks_are_whole(self) -> "Observation":
        if self.layout == "by_tick" and len({term.history for term in self.terms}) > 1:
            raise ValueError("the layout by_tick needs the same history for every term")
        return self


class PolicyJoint(Schema):
    """target = clip(reference or 0, plus offset, plus scale × action; limits)."""

    kp: PositiveFloat
    kd: NonNegativeFloat
    default: float
    scale: float
    offset: float = 0.0
    limits: tuple[float, float] | None = None


class Action(Schema):
    form: Literal["residual", "absolute"]
    clip: PositiveFloat | None = None


class _Manifest(Schema):
    @model_validator(mode="before")
    @classmethod
    def _right_kind(cls, content: Any) -> Any:
        """Said alone: every other key of the wrong kind of manifest would be an error too."""
        (wanted,) = get_args(cls.model_fields["kind"].annotation)
        if isinstance(content, dict) and content.get("kind", wanted) != wanted:
            raise ValueError(f"is of a {content['kind']}, not of a {wanted}")
        return content


class PolicyManifest(_Manifest):
    """`joints` is in the order of the network's inputs and outputs.

    A policy that knows one `motion` stands in its first frame: in any other pose it may walk off.
    `transitions` names the ways into and out of clips that the policy was trained on, which are the
    ones that the reference stage plays for it.
    """

    format: Literal[1]
    kind: Literal["policy"]
    robot: str
    balances: bool = True
    motion: str | None = None
    stands_in: Literal["default_pose", "first_frame"] = "default_pose"
    transitions: Transitions = "blend"
    observation: Observation
    action: Action
    joints: dict[str, PolicyJoint]
    provenance: dict[str, Any]


class ServoGains(Schema):
    """Joint-side, as in the robot's YAML."""

    kp: PositiveFloat
    kd: NonNegativeFloat


class MapperManifest(_Manifest):
    """`joints` is in the order of the network's inputs and outputs; motors follow their joints."""

    format: Literal[1]
    kind: Literal["mapper"]
    robot: str
    objective: Objective = "rigid-equivalent"
    history: History
    delay_ms: tuple[NonNegativeFloat, NonNegativeFloat]
    joints: dict[str, ServoGains]
    calibration: CalibrationFile
    provenance: dict[str, Any]
