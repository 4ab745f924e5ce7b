"""The entry point of every executable that colcon installs for this package.

It imports only the standard library, so that it can explain when an executable has been started on
an interpreter that lacks the controller's dependencies.
"""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

BAD_INPUT, INTERRUPTED = 2, 130
PROGRAMS = {
    "check_launch": "launching.check_launch",
    "tendon-console": "console.main",
    "tendon-graph": "command",
}
"""The module of each executable that is not a node. A node's module is in `nodes`."""
ROS_MODULE_ENDINGS = ("ament_index_python", "rclpy", "_interfaces", "_msgs", "_srvs")


def main() -> int:
    """Run the `main` of the module that the executable is named after."""
    name = Path(sys.argv[0]).name
    module_name = PROGRAMS.get(name, f"nodes.{name}")
    # A KeyboardInterrupt in an extension module that is loading would look like a missing package.
    previous_handler = signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    try:
        module = import_module(f"tendon_wbc_ros.{module_name}")
    except ImportError as error:
        cause = str(error).strip().partition("\n")[0]
        message = f"{name}: cannot run on {sys.executable} ({cause}). {_remedy(error.name or '')}"
        print(message, file=sys.stderr)
        return BAD_INPUT
    signal.signal(signal.SIGINT, previous_handler)
    return module.main()


def _remedy(missing_module: str) -> str:
    if missing_module.startswith("rclpy.experimental"):
        return "It needs rclpy 7.1.4 or later: upgrade ROS 2 Jazzy. Humble is not supported."
    if missing_module.partition(".")[0].endswith(ROS_MODULE_ENDINGS):
        return (
            "Source ROS 2 Jazzy and the workspace's install/setup.bash. The virtual environment "
            "must be made from the Python that ROS uses."
        )
    return (
        "That interpreter lacks tendon-wbc's dependencies. Run `make board` or `make setup` in "
        "the checkout, and then `colcon build` again."
    )
