"""A planned series on a robot that stays up: its operator starts each trial, and judges it."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from tendon_wbc_msgs.action import PlayMotion
from tendon_wbc_msgs.srv import TrialStep

from tendon_wbc.errors import TendonError
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc.trials.session import OperatorSession
from tendon_wbc_ros.graph import BRIDGE, TRIALS, GraphSettings
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode, required
from tendon_wbc_ros.transport import wire

REPORT_S = 0.2


class TrialsNode(GraphNode):
    NAME = TRIALS

    def __init__(self, settings: GraphSettings | None = None) -> None:
        super().__init__(settings)
        assembly = self.assemble()
        self._session = OperatorSession(Path(required(self.settings.trials, "trials")), assembly)
        for topic in topics.recorded(assembly.sources):
            kind, profile = wire.message_class(topic), wire.qos(wire.EVERY, topic.latched)
            self.create_subscription(
                kind, topic.name, partial(self._take, topic), profile, raw=True
            )
        self._mapping = self.create_client(SetParameters, f"{BRIDGE}/set_parameters")
        self._player = ActionClient(self, PlayMotion, "play_motion")
        self._goal: Any = None
        self._reports = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_service(TrialStep, "trial", self._step)
        self.create_timer(REPORT_S, self._report)

    def close(self) -> None:
        self._session.close()

    def _take(self, topic: Topic[Any], data: bytes) -> None:
        if self.settings.run_id not in (0, cdr.stamp(data)[0]):
            return
        if (motion := self._session.hear(topic, time.time_ns(), data)) is not None:
            # The series rehearsed its clips when it was planned.
            goal = PlayMotion.Goal(motion=motion, force=True)
            self._player.send_goal_async(goal).add_done_callback(self._sent)

    def _step(self, request: Any, response: Any) -> Any:
        try:
            if request.word == "next":
                change = Parameter("mapping", value=self._session.begin()).to_parameter_msg()
                asked = self._mapping.call_async(SetParameters.Request(parameters=[change]))
                asked.add_done_callback(self._switched)
            else:
                self._session.judge(request.word)
                if self._goal:
                    self._goal.cancel_goal_async()
                self._goal = None
            response.success, response.message = True, self._session.prompt()
        except (TendonError, OSError) as error:
            response.success, response.message = False, str(error)
        return response

    def _switched(self, done: Any) -> None:
        (result,) = done.result().results
        if not result.successful:
            self._session.abandon(result.reason)

    def _sent(self, done: Any) -> None:
        if (goal := done.result()).accepted:
            self._goal = goal
            goal.get_result_async().add_done_callback(partial(self._played, goal))

    def _played(self, goal: Any, done: Any) -> None:
        if goal is self._goal:
            self._goal = None
            self._session.played(done.result().result.reason or None)

    def _report(self) -> None:
        own = DiagnosticStatus(name=self.get_fully_qualified_name(), message=self._session.prompt())
        self._reports.publish(DiagnosticArray(status=[own]))


def main() -> int:
    return process.run_alone(TrialsNode)
