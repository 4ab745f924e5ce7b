"""The part of `tendon stream` that talks to the graph."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from tendon_wbc.errors import RefusedError
from tendon_wbc.files import parse
from tendon_wbc.motion.clip_sender import FrameSender
from tendon_wbc.motion.followed_stream import MAX_BLEND_S, MIN_BLEND_S
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import StreamStatus
from tendon_wbc.transport import topics
from tendon_wbc_ros.interfaces.follow_stream import FOLLOW
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.settings import GraphSettings
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.stream import JointCommandPublisher, StreamPublisher

GRAPH_TIMEOUT_S = 10.0
"""How long `--follow` waits for the graph to accept the stream, and to answer."""
GRAPH_SILENT_S = 2.0
"""The graph counts as gone once it has sent no `stream_status` for this long."""
FINAL_STAND_S = 1.0
"""How long the stream goes on after the clip's end."""


def publish(
    sender: FrameSender, robot: Robot, start: str, namespace: str, network: str
) -> str | None:
    """Stream a clip, and return why it was not followed to its end, or None.

    `start` says when the clip begins: `now`, once the robot follows the stream (`followed`), or
    once it does so after this function has asked it to (`request`).
    """
    settings = parse(GraphSettings, {"namespace": namespace, "network": network}, "the options")
    with process.ros_context(settings.network, []) as interrupted:
        node = rclpy.create_node(f"stream_{os.getpid()}", namespace=settings.namespace)
        try:
            return _Streamer(node, sender, robot, interrupted).run(start)
        finally:
            node.destroy_node()


class _Streamer:
    """Keeps sending frames while it waits for the graph, and while the clip plays."""

    def __init__(
        self,
        node: Node,
        sender: FrameSender,
        robot: Robot,
        interrupted: Callable[[], bool],
    ) -> None:
        self._node, self._sender, self._interrupted = node, sender, interrupted
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        publisher_class = JointCommandPublisher if robot.is_fixed else StreamPublisher
        self._publisher = publisher_class(node, robot.joints)
        # A clip begins with steps from standing, but a trajectory may begin far from the robot.
        self._blend_s = MAX_BLEND_S if robot.is_fixed else MIN_BLEND_S
        self._services = {name: node.create_client(Trigger, name) for name in (FOLLOW, "cancel")}
        self._began_s, self._began_ns = time.monotonic(), time.time_ns()
        self._status: StreamStatus | None = None
        self._last_status_s = 0.0
        wire.subscribe(node, topics.STREAM_STATUS, self._on_status)

    def run(self, start: str) -> str | None:
        if start == "request":
            self._request_following()
        must_be_followed = start != "now"
        if must_be_followed:
            self._send_until(self._is_followed, GRAPH_TIMEOUT_S if start == "request" else None)
        self._sender.play(self._time_s() + (self._blend_s if must_be_followed else 0.0))
        end_s = self._sender.start_s + self._sender.duration_s + FINAL_STAND_S
        self._send_until(
            lambda: self._time_s() > end_s or (must_be_followed and not self._is_followed())
        )
        if self._interrupted():
            return "interrupted"  # The graph finds the stream silent, and the robot stands.
        if self._time_s() <= end_s:
            return self._why_not_followed()
        if self._is_followed():
            self._call("cancel")
        return None

    def _request_following(self) -> None:
        def can_follow() -> bool:
            is_served = self._services[FOLLOW].service_is_ready()
            return bool(is_served and self._status and not self._status.problem)

        self._send_until(can_follow, GRAPH_TIMEOUT_S)
        reply = self._call(FOLLOW) if self._status and not self._interrupted() else None
        if self._interrupted():
            return
        if reply is None:
            namespace = self._node.get_namespace()
            raise RefusedError(f"no graph answers in the namespace {namespace}; start one first")
        if not reply.success:
            raise RefusedError(f"the robot refused to follow the stream: {reply.message}")

    def _call(self, service: str) -> Any:
        """Return a service's reply, or None if it gave none in time."""
        future = self._services[service].call_async(Trigger.Request())
        self._send_until(future.done, GRAPH_TIMEOUT_S)
        return future.result() if future.done() else None

    def _send_until(self, condition: Callable[[], bool], timeout_s: float | None = None) -> None:
        began_s = self._time_s()
        while not (condition() or self._interrupted()):
            if timeout_s and self._time_s() > began_s + timeout_s:
                return
            for sample in self._sender.arrivals(self._time_s()):
                self._publisher.publish(replace(sample, stamp_ns=self._began_ns + sample.stamp_ns))
            self._executor.spin_once(max(self._sender.next_event_s() - self._time_s(), 0.0))

    def _time_s(self) -> float:
        return time.monotonic() - self._began_s

    def _is_graph_silent(self) -> bool:
        return self._time_s() > self._last_status_s + GRAPH_SILENT_S

    def _is_followed(self) -> bool:
        return bool(self._status and self._status.following and not self._is_graph_silent())

    def _why_not_followed(self) -> str:
        if self._status is None or self._is_graph_silent():
            return "the graph fell silent"
        return self._status.problem or "following was cancelled, or the supervisor ended it"

    def _on_status(self, status: StreamStatus) -> None:
        self._status, self._last_status_s = status, self._time_s()
