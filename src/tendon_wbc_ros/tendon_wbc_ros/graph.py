"""The settings of a graph, and their forms as ROS parameters and launch arguments."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Annotated, Any, Literal, get_origin

from pydantic import AfterValidator, Field

from tendon_wbc.files import parse
from tendon_wbc.locks import claim_name
from tendon_wbc.runtime.settings import Settings

PACKAGE = "tendon_wbc_ros"
BRIDGE, MAPPER, RECORDER, TRIALS = "motor_bridge", "tendon_mapper", "recorder", "trials"
PLAYER, ROSBAG2_RECORDER = "player", "rosbag2_recorder"
REPLAY_ONLY = {"bag", "rate"}


def _ros_name(name: str) -> str:
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
        raise ValueError("a ROS name has letters, digits and _, and begins with no digit")
    return name


Namespace = Annotated[str, AfterValidator(_ros_name)]


class GraphSettings(Settings):
    lockstep: bool = Field(
        default=False,
        description="the simulated robot waits for each command, and publishes /clock",
    )
    once: bool = Field(default=False, description="end with the motion, or at the first failure")
    mapper_node: str | None = Field(
        default=None,
        description="your own mapper, as package/executable or a path, in place of the stock one",
    )
    recorder: Literal["own", "rosbag2"] = Field(
        default="own", description="what writes the bag; `rosbag2` loses more in a crash"
    )
    network: Literal["loopback", "open"] = Field(
        default="loopback", description="`open` lets other machines see and command the robot"
    )
    namespace: Namespace = Field(default="", description="of every node and topic")
    run_id: int = Field(
        default=0, ge=0, description="the one run that the nodes answer; the launcher draws it"
    )

    trials: str | None = Field(default=None, description="a planned series, for an operator to run")

    bag: str | None = Field(default=None, description="the recording to play")
    rate: float = Field(default=1.0, ge=0.01, le=20, description="times as fast as real time")


def claim_namespace(namespace: str, domain: int) -> IO[str]:
    """One graph a namespace, be it a run or a replay."""
    where = f"the namespace /{namespace.lstrip('/')} of ROS domain {domain}"
    taken = f"another graph is running in {where}; stop it, or choose another of either"
    return claim_name(where, taken)


def parameters(settings: GraphSettings) -> dict[str, Any]:
    """As ROS parameters, which have no null and no empty list."""
    return {name: v for name, v in settings.model_dump().items() if v is not None and v != []}


def settings_from_text(values: Mapping[str, Any], source: str) -> GraphSettings:
    """From launch arguments or parameters. An empty text stands for the default."""
    given = {}
    for name, value in values.items():
        annotation = GraphSettings.model_fields[name].annotation
        if name == "mapping":
            value = mapping_word(value)
        elif get_origin(annotation) is list and isinstance(value, str):
            value = several(value)
        if value is not None and value != "":
            given[name] = value
    return parse(GraphSettings, given, source)


def several(text: str) -> list[str]:
    """Words as a shell parts them, unless all of it names one file."""
    return [text] if text and Path(text).is_file() else shlex.split(text)


def mapping_word(value: Any) -> Any:
    """ROS reads `on` and `off` as YAML 1.1 does, as true and false."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return value.lower() if isinstance(value, str) else value
