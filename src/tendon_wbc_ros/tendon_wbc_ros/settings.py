"""The parameters of each node, and the settings of a whole graph. It needs no ROS."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo

from tendon_wbc.errors import InputError
from tendon_wbc.files import parse
from tendon_wbc.runtime.settings import (
    BaseSettings,
    ExcitationSettings,
    InferenceSettings,
    MapperSettings,
    PolicySettings,
    RecordingSettings,
    ReferenceSettings,
    RobotSettings,
    Settings,
)
from tendon_wbc.transport import topics

PACKAGE = "tendon_wbc_ros"
BRIDGE, RECORDER, ROSBAG2_RECORDER = "motor_bridge", "recorder", "rosbag2_recorder"
MAPPER, PLAYER, TRIALS, WALKING = topics.MAPPER_STAGE.node, "player", "trials", "walking"
REPLAY_ONLY = {"bag", "rate"}
UNSET = -1.0
"""A ROS parameter cannot be null, so this stands for a number that is left to its default."""

AnySettings = TypeVar("AnySettings", bound=BaseSettings)


class NodeParameters(BaseSettings):
    """The parameters that every node has."""

    network: Literal["loopback", "open"] = Field(
        default="loopback", description="`open` lets other machines see and command the robot"
    )
    run_id: int = Field(
        default=0, ge=0, lt=2**63, description="the one run that the node answers; 0 is any run"
    )


class ControlParameters(NodeParameters):
    """The parameters of the bridge and of every stage. `static_calibration` needs no more."""

    lockstep: bool = Field(
        default=False,
        description="the simulated robot waits for each command, and publishes /clock",
    )


class ReferenceParameters(ControlParameters, ReferenceSettings):
    """The parameters of the node `reference`."""


class PolicyParameters(ControlParameters, InferenceSettings, PolicySettings):
    """The parameters of the node `policy`."""


class MapperParameters(ControlParameters, InferenceSettings, MapperSettings):
    """The parameters of the node `tendon_mapper`."""


class ExcitationParameters(ControlParameters, ExcitationSettings):
    """The parameters of the node `excitation`."""


class WalkingParameters(NodeParameters, RobotSettings):
    """The parameters of the node `walking`."""


class RecorderParameters(NodeParameters, RecordingSettings):
    """The parameters of either recorder."""


class BridgeParameters(ControlParameters, Settings):
    """The parameters of the node `motor_bridge`, which describes the whole run in `run_info`."""

    once: bool = Field(default=False, description="end with the motion, or at the first failure")
    mapper_node: str | None = Field(
        default=None,
        description="your own mapper, as package/executable or a path, in place of the stock one",
    )


class TrialsParameters(NodeParameters, PolicySettings):
    """The parameters of the node `trials`."""

    trials: str | None = Field(default=None, description="a planned series, for an operator to run")


class PlayerParameters(NodeParameters, RecordingSettings, PolicySettings, MapperSettings):
    """The parameters of the node `player`.

    It runs no policy or mapper itself, but names them in the `run_info` that it publishes.
    """

    bag: str | None = Field(default=None, description="the recording to play")
    rate: float = Field(
        default=1.0, ge=0.01, le=20, description="the playback speed, as a multiple of real time"
    )


def _ros_name(name: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
        raise ValueError("a ROS name has letters, digits and _, and begins with no digit")
    return name


Namespace = Annotated[str, AfterValidator(_ros_name)]


class GraphSettings(PlayerParameters, TrialsParameters, BridgeParameters):
    """All the options of a launch."""

    recorder: Literal["own", "rosbag2"] = Field(
        default="own", description="what writes the bag; `rosbag2` loses more in a crash"
    )
    walking: bool = Field(
        default=False, description="stream steps that follow cmd_vel and a gamepad's sticks"
    )
    namespace: Namespace = Field(default="", description="the namespace of every node and topic")


NODE_PARAMETERS: dict[str, type[NodeParameters]] = {
    BRIDGE: BridgeParameters,
    topics.REFERENCE_STAGE.node: ReferenceParameters,
    topics.POLICY_STAGE.node: PolicyParameters,
    topics.STATIC_STAGE.node: ControlParameters,
    topics.HANGING_EXCITATION_STAGE.node: ExcitationParameters,
    MAPPER: MapperParameters,
    RECORDER: RecorderParameters,
    ROSBAG2_RECORDER: RecorderParameters,
    TRIALS: TrialsParameters,
    PLAYER: PlayerParameters,
    WALKING: WalkingParameters,
}


def parameter_values(settings: BaseSettings, node: str | None = None) -> dict[str, Any]:
    """Return the settings, or one node's part of them, as the values of ROS parameters.

    ROS parameters have no null and no empty list, so such settings are left out.
    """
    values = settings.model_dump(include={*NODE_PARAMETERS[node].model_fields} if node else None)
    return {name: value for name, value in values.items() if value is not None and value != []}


def parse_settings(
    schema: type[AnySettings], values: Mapping[str, Any], source: str
) -> AnySettings:
    """Parse launch arguments or ROS parameters. An empty text stands for the default."""
    parsed = {}
    for name, value in values.items():
        field = schema.model_fields[name]
        if is_optional_number(field) and value == UNSET:
            continue
        if name == "mapping":
            value = mapping_name(value)
        elif get_origin(field.annotation) is list and isinstance(value, str):
            value = split_words(value)
        if value not in (None, "", [""]):
            parsed[name] = value
    return parse(schema, parsed, source)


def is_optional_number(field: FieldInfo) -> bool:
    return field.default is None and float in get_args(field.annotation)


def split_words(text: str) -> list[str]:
    """Return the words as a shell would split them, unless the whole text names one file."""
    if os.path.isfile(text):  # `Path.is_file` would raise for a text too long to be a file's name.
        return [text]
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(
            f"{text}: is not a file, and cannot be split into words: {str(error).lower()}; "
            "put double quotes around a name that has an apostrophe"
        ) from None


def mapping_name(value: Any) -> Any:
    """Return a mapping's name. ROS reads `on` and `off` as YAML 1.1 does, as true and false."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return value.lower() if isinstance(value, str) else value
