"""The recorder, with rosbag2_py writing the bag."""

import os

from tendon_wbc_ros import process, rosbag2
from tendon_wbc_ros.graph import ROSBAG2_RECORDER
from tendon_wbc_ros.nodes.recorder import NICENESS, Recorder


class Rosbag2Recorder(Recorder):
    NAME = ROSBAG2_RECORDER
    WRITER = rosbag2.Writer


def main() -> int:
    os.nice(NICENESS)
    return process.run_alone(Rosbag2Recorder)
