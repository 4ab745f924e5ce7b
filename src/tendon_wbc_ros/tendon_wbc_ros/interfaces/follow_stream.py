"""The reference node's side of a live reference: its topic, `follow` and `stream_status`."""

import math
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from std_srvs.srv import Trigger

from tendon_wbc.control.reference import ReferenceStage
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import PERIOD_S, PlantState, StreamStatus, ticks
from tendon_wbc.transport import topics
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.stream import JointCommandSubscriber, StreamSubscriber

FOLLOW = "follow"
REPORT_TICKS = ticks(0.2)
PREPARE_AFTER_S = 0.75 * PERIOD_S
"""The stream's reference for the next tick is computed this long after the last tick.

By then the motors have their command, so that work delays neither them nor the policy.
"""


class FollowStreamServer:
    """Hands the stream's frames to the stage, and serves `follow`. `cancel` ends following."""

    def __init__(
        self,
        node: GraphNode[Any],
        robot: Robot,
        stage: ReferenceStage,
        refusal: Callable[[], str | None],
    ) -> None:
        """`refusal` returns the node's own reason not to follow now, or None."""
        self._stage, self._refusal = stage, refusal
        self._status_publisher = wire.TickPublisher(node, topics.STREAM_STATUS)
        self._was_following = False
        subscriber_class = JointCommandSubscriber if robot.is_fixed else StreamSubscriber
        self._subscriber = subscriber_class(node, robot.joints)
        node.polled.append(self._subscriber.subscription)
        node.create_service(Trigger, FOLLOW, self._follow)
        self._tick = 0
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(PREPARE_AFTER_S, self._prepare, clock=steady)
        self._timer.cancel()

    def receive(self, tick: int) -> None:
        """Give the stage the frames that have arrived, unless it has already prepared this tick."""
        if not self._stage.is_prepared:
            for sample in self._subscriber.take(tick):
                self._stage.receive(sample)

    def update(self, state: PlantState) -> None:
        """Publish the status if it is due, and set the timer that prepares the next tick."""
        following, stream = self._stage.is_following, self._stage.stream
        self._tick = state.tick
        if not math.isnan(stream.age_s):
            self._timer.reset()
        if state.tick % REPORT_TICKS == 0 or following != self._was_following:
            self._was_following = following
            self._status_publisher.publish(
                StreamStatus(
                    state.run_id, state.tick, following, stream.age_s, stream.problem or ""
                )
            )

    def _prepare(self) -> None:
        self._timer.cancel()
        self.receive(self._tick + 1)
        self._stage.prepare()

    def _follow(self, _: Any, response: Any) -> Any:
        reason = self._refusal() or self._stage.follow_refusal()
        response.success, response.message = reason is None, reason or "following"
        if reason is None:
            self._stage.follow()
        return response
