"""The node `rosbag2_recorder`.

It writes large chunks, as `ros2 bag record` does, so up to 2 MB of messages are lost before it
notices a full disk.
"""

import os

from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.recorder import NICENESS, RecorderNode
from tendon_wbc_ros.settings import ROSBAG2_RECORDER
from tendon_wbc_ros.transport import rosbag2


class Rosbag2RecorderNode(RecorderNode):
    """The recorder, with rosbag2_py writing the bag."""

    NAME = ROSBAG2_RECORDER
    WRITER = rosbag2.Rosbag2Writer


def main() -> int:
    os.nice(NICENESS)
    return process.run_alone(Rosbag2RecorderNode)
