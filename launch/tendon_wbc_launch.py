"""Code that the four launch files share.

`ros2 launch` runs on the system's Python, which lacks the controller's dependencies. This module
therefore imports only ROS and the standard library. It leaves the checking of values and files to
the executable `check_launch`, which runs on the same interpreter as the nodes.
"""

import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

PACKAGE = "tendon_wbc_ros"
FOLDER = Path(__file__).resolve().parent
ARGUMENTS: dict[str, dict[str, Any]] = json.loads((FOLDER / "arguments.json").read_text("utf-8"))
"""Each launch file's arguments, as `tendon_wbc_ros.launching.arguments` writes them."""
ROS2_LAUNCH_OPTIONS = {"launch-prefix", "launch-prefix-filter"}
"""`ros2 launch` passes these options of its own as launch arguments."""
MISSPELLING_SIMILARITY = 0.8


@dataclass(frozen=True)
class LaunchPlan:
    """What `check_launch` says that a run needs."""

    nodes: dict[str, dict[str, Any]]
    """For each node that the run needs, the arguments of launch's `Node`, with its parameters."""
    environment: dict[str, str]
    command: list[str]
    """A program that runs in place of any nodes. Only simulated trials have one."""

    def actions(self, names: Sequence[str], ends_with: str) -> list[Node]:
        """Return an action for each of the listed nodes that this run needs.

        Only the exit of the node `ends_with` shuts the launch down. The bridge has to outlive a
        stage that dies, so that it can respond to the loss.
        """
        unlisted = [name for name in self.nodes if name not in names]
        if unlisted:
            raise RuntimeError(f"this run needs {', '.join(unlisted)}, which the launch file lacks")
        return [self._node(name, name == ends_with) for name in names if name in self.nodes]

    def _node(self, name: str, ends_launch: bool) -> Node:
        arguments = dict(self.nodes[name])
        parameters = {key: _typed(value) for key, value in arguments.pop("parameters").items()}
        return Node(
            **arguments,
            name=name,
            parameters=[parameters],
            additional_env=self.environment,
            output="screen",
            on_exit=Shutdown() if ends_launch else None,
        )


def declare_arguments(launch_name: str) -> list[DeclareLaunchArgument]:
    """Declare a launch file's arguments. An empty value stands for the setting's default."""
    return [
        DeclareLaunchArgument(
            name,
            default_value=None if argument["required"] else "",
            description=argument["description"],
        )
        for name, argument in ARGUMENTS[launch_name].items()
    ]


def check_launch(context: LaunchContext, launch_name: str) -> LaunchPlan:
    """Check the arguments and the files that they name, and return the plan of the run.

    A refusal raises `RuntimeError`. Launch then prints the message and exits with 1.
    """
    _refuse_unknown_arguments(context, launch_name)
    program = ExecutableInPackage(package=PACKAGE, executable="check_launch").perform(context)
    values = {name: context.launch_configurations[name] for name in ARGUMENTS[launch_name]}
    command = [program, launch_name, json.dumps(values)]
    try:
        check = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise RuntimeError(
            f"{program} was built for a Python environment that no longer exists. Run `make "
            "board` or `make setup` in the checkout, and then `colcon build` again."
        ) from None
    messages = check.stderr.strip()
    if check.returncode != 0:
        raise RuntimeError(messages or f"check_launch was stopped (status {check.returncode})")
    if messages:
        get_logger(PACKAGE).warning(messages)
    # A lab's own driver may print while it is imported, so the plan is the last line only.
    return LaunchPlan(**json.loads(check.stdout.splitlines()[-1]))


def _refuse_unknown_arguments(context: LaunchContext, launch_name: str) -> None:
    """Refuse the arguments that were meant for this launch file but that it does not have.

    Launch keeps all files' configurations in one dictionary, so a name that we do not know may
    belong to a file that includes ours. It is refused if it was passed to our file directly, or if
    it is on the command line, no file declares it, and it closely resembles one of ours. An
    include inside an `OpaqueFunction` or an event handler hides who passed or declared a name, so
    there such a resemblance draws only a warning.
    """
    file_name, valid = f"{launch_name}.launch.py", list(ARGUMENTS[launch_name])
    entities = list(_walk(getattr(context.locals.event, "launch_description", None)))
    declared = {entity.name for entity in entities if isinstance(entity, DeclareLaunchArgument)}
    includes = [
        entity
        for entity in entities
        if isinstance(entity, IncludeLaunchDescription)
        and Path(entity.launch_description_source.location).resolve() == FOLDER / file_name
    ]
    passed = {
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for include in includes
        for name, _ in include.launch_arguments
    }
    on_command_line = {word.partition(":=")[0] for word in context.argv}

    for name in sorted(context.launch_configurations.keys() - {*valid, *ROS2_LAUNCH_OPTIONS}):
        nearest = get_close_matches(name.lower(), valid, n=1, cutoff=0.0)[0]
        message = (
            f"{file_name} has no argument `{name}`. The nearest is `{nearest}`, and --show-args "
            "lists them all."
        )
        if name in passed:
            raise RuntimeError(message)
        resembles_ours = get_close_matches(name.lower(), valid, cutoff=MISSPELLING_SIMILARITY)
        if resembles_ours and name not in declared:
            message += f" If `{name}` belongs to your own launch file, declare it there."
            if includes and name in on_command_line:
                raise RuntimeError(message)
            get_logger(PACKAGE).warning(message)


def _walk(entity: Any) -> Iterator[Any]:
    """Yield a launch entity and all that can be seen below it without executing anything."""
    if entity is None:
        return
    yield entity
    for child in entity.describe_sub_entities():
        yield from _walk(child)
    for _, children in entity.describe_conditional_sub_entities():
        for child in children:
            yield from _walk(child)


def _typed(value: Any) -> ParameterValue:
    """Attach a value's type. Without it, launch would read a text such as `on` as YAML."""
    return ParameterValue(value, value_type=list[str] if isinstance(value, list) else type(value))
