"""The arguments of each launch file, derived from the settings classes.

The launch files cannot import those classes, so they read a copy of this table. After changing a
setting, write it again: `python -m tendon_wbc_ros.launching.arguments > launch/arguments.json`.
"""

import json
from collections.abc import Collection
from typing import Any

from tendon_wbc.runtime.settings import CONTROL_ONLY, EXCITE_ONLY
from tendon_wbc_ros.launching import replay, trials
from tendon_wbc_ros.settings import REPLAY_ONLY, GraphSettings, parameter_values

PRESETS: dict[str, dict[str, Any]] = {
    "deploy": {},
    "excite": {"excite": True, "once": True},
    "replay": {"namespace": replay.NAMESPACE},
}
"""For each launch file, the defaults that differ from those of `GraphSettings`."""
NOT_FOR_EXCITE = {*CONTROL_ONLY, "mapper_node", "skip", "walking"}
REQUIRED = {"excite": "record", "replay": "bag", "trials": "out"}
"""The one argument that each of these launch files must be given."""
PARAMS_FILE = "params_file"


def launch_arguments() -> dict[str, dict[str, dict[str, Any]]]:
    """Return, for each launch file and argument, its description and whether it is required."""
    descriptions = {
        "deploy": _describe("deploy", _settings_except(EXCITE_ONLY)),
        "excite": _describe("excite", _settings_except({*NOT_FOR_EXCITE, *PRESETS["excite"]})),
        "replay": _describe("replay", replay.OPTIONS),
        "trials": {name: str(option.help) for name, option in trials.launch_options().items()},
    }
    for launch_name in PRESETS:
        descriptions[launch_name][PARAMS_FILE] = (
            "a ROS parameters file; an argument that is given here wins over it"
        )
    return {
        launch_name: {
            name: {"description": description, "required": name == REQUIRED.get(launch_name)}
            for name, description in arguments.items()
        }
        for launch_name, arguments in descriptions.items()
    }


def _settings_except(unused: Collection[str]) -> list[str]:
    left_out = {*unused, *REPLAY_ONLY, "run_id", "trials"}
    return [name for name in GraphSettings.model_fields if name not in left_out]


def _describe(launch_name: str, names: Collection[str]) -> dict[str, str]:
    """Return each setting's description, followed by its default if it has one."""
    defaults = parameter_values(GraphSettings(**PRESETS[launch_name]))
    descriptions = {}
    for name in names:
        descriptions[name] = str(GraphSettings.model_fields[name].description)
        if launch_name == "replay" and name in replay.FROM_BAG:
            descriptions[name] += " (default: the bag's)"
        elif defaults.get(name, "") != "":
            descriptions[name] += f" (default: {str(defaults[name]).lower()})"
    return descriptions


if __name__ == "__main__":
    print(json.dumps(launch_arguments(), indent=2))
