"""The recorder, with rosbag2_py writing the bag."""

import os
from typing import cast

from tendon_wbc.recording import topics
from tendon_wbc.recording.intake import Intake
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc_ros import process, rosbag2
from tendon_wbc_ros.graph import ROSBAG2_RECORDER
from tendon_wbc_ros.nodes.recorder import NICENESS, Recorder


class _Intake(Intake):
    def _write(self, until_ns: int) -> None:
        if self.bag is None:
            first = next(own for own in self._held if own[2].topic == topics.RUN_INFO)
            self._held.remove(first)
            self.bag = cast(BagWriter, rosbag2.Writer(self._folder, self._topics, self._namespace))
            self.bag.write(topics.RUN_INFO, until_ns, first[2].data)
        super()._write(until_ns)


class Rosbag2Recorder(Recorder):
    NAME = ROSBAG2_RECORDER

    def _begin(self, run_info: bytes) -> Intake:
        super()._begin(run_info)
        return _Intake(self._folder, list(self._inlets), self.get_namespace(), self._timeline)


def main() -> int:
    os.nice(NICENESS)
    return process.run_alone(Rosbag2Recorder)
