"""The node `trials`: runs a planned series of trials, with the robot standing between them."""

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
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc.runtime.networks import find_policy
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc.trials.session import OperatorSession
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.settings import BRIDGE, TRIALS, GraphSettings, TrialsParameters
from tendon_wbc_ros.transport import wire

REPORT_S = 0.2


class TrialsNode(GraphNode[TrialsParameters]):
    """Serves `trial`, through which an operator starts each trial and gives its verdict."""

    NAME = TRIALS

    def __init__(self, graph_settings: GraphSettings | None = None) -> None:
        super().__init__(graph_settings)
        robot, out = self.settings.load_robot(), Path(self.required("trials"))
        self._session = OperatorSession(out, Kinematics(robot), find_policy(self.settings, robot))
        for topic in topics.recorded(["off", "on"]):
            wire.subscribe_raw(self, topic, partial(self._on_message, topic), wire.RECORDING_DEPTH)
        self._mapping_client = self.create_client(SetParameters, f"{BRIDGE}/set_parameters")
        self._play_client = ActionClient(self, PlayMotion, "play_motion")
        self._goal: Any = None
        self._reports = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_service(TrialStep, "trial", self._on_request)
        self.create_timer(REPORT_S, self._report)

    def close(self) -> None:
        self._session.close()

    def _on_message(self, topic: Topic[Any], data: bytes) -> None:
        if self.settings.run_id not in (0, cdr.stamp(data, topic.signal).run_id):
            return
        if (motion := self._session.receive(topic, time.time_ns(), data)) is not None:
            # The series rehearsed its clips when it was planned.
            goal = PlayMotion.Goal(motion=motion, force=True)
            self._play_client.send_goal_async(goal).add_done_callback(self._on_goal_reply)

    def _on_request(self, request: Any, response: Any) -> Any:
        try:
            if request.word == "next":
                change = Parameter("mapping", value=self._session.begin()).to_parameter_msg()
                reply = self._mapping_client.call_async(SetParameters.Request(parameters=[change]))
                reply.add_done_callback(self._on_switch_reply)
            else:
                self._session.judge(request.word)
                if self._goal:
                    self._goal.cancel_goal_async()
                self._goal = None
            response.success, response.message = True, self._session.prompt()
        except (TendonError, OSError) as error:
            response.success, response.message = False, str(error)
        return response

    def _on_switch_reply(self, future: Any) -> None:
        (result,) = future.result().results
        if not result.successful:
            self._session.abandon(result.reason)

    def _on_goal_reply(self, future: Any) -> None:
        if (goal := future.result()).accepted:
            self._goal = goal
            goal.get_result_async().add_done_callback(partial(self._on_result, goal))

    def _on_result(self, goal: Any, future: Any) -> None:
        if goal is self._goal:
            self._goal = None
            self._session.played(future.result().result.reason or None)

    def _report(self) -> None:
        name, prompt = self.get_fully_qualified_name(), self._session.prompt()
        self._reports.publish(DiagnosticArray(status=[DiagnosticStatus(name=name, message=prompt)]))


def main() -> int:
    return process.run_alone(TrialsNode)
