"""For colcon. pip installs the pyproject.toml at the root instead."""

from glob import glob

from setuptools import find_packages, setup

NODES = [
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
]

setup(
    name="tendon_wbc_ros",
    version="0.1.0",
    packages=find_packages(),
    package_data={"tendon_wbc_ros": ["py.typed", "*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/tendon_wbc_ros"]),
        ("share/tendon_wbc_ros", ["package.xml"]),
        ("share/tendon_wbc_ros/launch", glob("launch/*.launch.py")),
    ],
    entry_points={
        "console_scripts": [
            "tendon-console = tendon_wbc_ros.console.main:main",
            "tendon-graph = tendon_wbc_ros.command:main",
            *(f"{node} = tendon_wbc_ros.nodes.{node}:main" for node in NODES),
        ]
    },
)
