"""For colcon. pip installs the pyproject.toml at the root instead."""

import os
import sys
from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

EXECUTABLES = [
    "check_launch",
    "tendon-console",
    "tendon-graph",
    "motor_bridge",
    "reference",
    "policy",
    "tendon_mapper",
    "static_calibration",
    "excitation",
    "recorder",
    "rosbag2_recorder",
    "player",
    "trials",
    "walking",
]

# apt's colcon runs this file on the system's Python, which lacks our dependencies. setuptools puts
# `sys.executable` in the first line of each script, so we name an environment that has them: the
# active one, or else the checkout's. Unlike setup.cfg's `executable`, this also holds for
# `colcon build --symlink-install`.
for environment in (os.environ.get("VIRTUAL_ENV"), Path(__file__).resolve().parents[2] / ".venv"):
    if environment and Path(environment, "bin", "tendon").exists():
        sys.executable = str(Path(environment, "bin", "python"))
        break

setup(
    name="tendon_wbc_ros",
    version="0.1.0",
    packages=find_packages(),
    package_data={"tendon_wbc_ros": ["py.typed", "transport/*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tendon_wbc_ros"]),
        ("share/tendon_wbc_ros", ["package.xml"]),
        ("share/tendon_wbc_ros/launch", [*glob("launch/*.py"), "launch/arguments.json"]),
        ("share/tendon_wbc_ros/rviz", glob("rviz/*.rviz")),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [f"{name} = tendon_wbc_ros.executables:main" for name in EXECUTABLES],
        "tendon_wbc.drivers": ["topics = tendon_wbc_ros.hardware.driver:TopicsHardware"],
        "tendon_wbc.graph_clients": [
            "live_view = tendon_wbc_ros.clients.live_view:watch",
            "stream = tendon_wbc_ros.clients.stream:publish",
        ],
        "tendon_wbc.servers": ["topics = tendon_wbc_ros.hardware.server:serve"],
    },
)
