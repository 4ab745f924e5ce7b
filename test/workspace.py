"""A colcon workspace, built and launched as on a robot: by tools that lack our pip packages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
BARE_PYTHON = [sys._base_executable, "-I", "-S"]
"""An interpreter that can import only the standard library."""
SYSTEM_COLCON = Path("/usr/bin/colcon")


class Workspace:
    """The two Python packages, installed under `folder`. The messages come from the venv."""

    def __init__(self, folder, *options):
        self.install = folder / "install"
        colcon = [SYSTEM_COLCON] if SYSTEM_COLCON.exists() else [sys.executable, "-m", "colcon"]
        build = ["build", "--merge-install", "--base-paths", CHECKOUT / "src", *options]
        build += ["--packages-ignore", "tendon_wbc_msgs"]
        active = os.environ | {"VIRTUAL_ENV": sys.prefix}
        built = subprocess.run([*colcon, *build], cwd=folder, env=active, capture_output=True)
        assert built.returncode == 0, built.stderr.decode()
        self.launch_files = self.install / "share" / "tendon_wbc_ros" / "launch"
        self.executables = self.install / "lib" / "tendon_wbc_ros"

    def environment(self):
        """Return this process's environment after `source install/local_setup.bash`."""
        dump = "import json, os; print(json.dumps(dict(os.environ)))"
        script = 'source "$0" >&2 && exec "$@"'
        command = ["bash", "-c", script, self.install / "local_setup.bash", *BARE_PYTHON]
        return json.loads(subprocess.check_output([*command, "-c", dump]))


def ros2_launch():
    """Return the words of the real `ros2 launch` if it is installed, and else of our stand-in."""
    if shutil.which("ros2"):
        return ["ros2", "launch", "--noninteractive"]
    return [*BARE_PYTHON, Path(__file__).with_name("launch_stand_in.py")]
