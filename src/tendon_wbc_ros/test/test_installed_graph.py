"""For `colcon test`: the installed nodes and messages play a walk on the simulated robot.

colcon's interpreter may lack our dependencies, so this runs the installed executable. The project's
full test suite is `make test`.
"""

import json
import os
import subprocess
from pathlib import Path


def installed(executable):
    prefixes = os.environ["AMENT_PREFIX_PATH"].split(os.pathsep)
    paths = [Path(prefix, "lib", "tendon_wbc_ros", executable) for prefix in prefixes]
    return next(path for path in paths if path.exists())


def test_a_walk_completes_through_the_graph():
    options = ["--lockstep", "--motion", "walk", "--mapping", "on", "--json"]
    namespace = f"colcon_test_{os.getpid()}"
    environment = os.environ | {"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}
    command = [installed("tendon-graph"), *options, "--namespace", namespace]
    output = subprocess.check_output(command, env=environment, text=True)
    print(output)
    # The middleware writes its own warnings to the standard output too.
    result = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    assert result["completed"]
    assert result["joint_mae"] < 0.1
