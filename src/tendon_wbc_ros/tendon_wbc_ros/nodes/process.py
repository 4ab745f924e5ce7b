"""Runs nodes in this process until one is done or a stop is asked for, and closes them in order."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from tendon_wbc.cli.program import BAD_INPUT
from tendon_wbc.errors import TendonError
from tendon_wbc.priority import raise_priority
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.transport import network, wire

SPIN_S = 0.05
"""The longest that an idle executor waits before it checks for a request to stop."""
LINGER_S = 3.0
"""The longest that stopped nodes are given to send and receive their last messages."""
DELIVERY_S = 1.0
"""The longest that a closed node then waits for its subscribers to confirm what it has sent."""
GIL_SWITCH_S = 0.0005
"""Python's thread switch interval. While a thread loads a clip, a tick waits several of these."""


@contextmanager
def ros_context(network_mode: str, args: list[str]) -> Iterator[Callable[[], bool]]:
    """Start ROS, and yield a function that tells whether a stop has been asked for.

    rclpy's own signal handlers would end the context before damping could be published.
    """
    os.environ.update(network.environment(network_mode))
    with stop_requests() as interrupted:
        rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield interrupted
        finally:
            rclpy.try_shutdown()


def spin(nodes: Sequence[GraphNode[Any]], interrupted: Callable[[], bool]) -> None:
    """Run the nodes until one is done or a stop is asked for, then let them finish.

    Every node is stopped and closed, even after an exception.
    """
    executor = EventsExecutor()
    with ExitStack() as closing:
        for node in nodes:
            executor.add_node(node)
            closing.callback(node.destroy_node)
            closing.callback(wire.wait_for_delivery, node, DELIVERY_S)
            closing.callback(node.close)
        closing.callback(executor.shutdown)
        most_urgent = max(nodes, key=lambda node: node.real_time_priority)
        if most_urgent.real_time_priority and not raise_priority(most_urgent.real_time_priority):
            most_urgent.priority_was_refused()
        sys.setswitchinterval(GIL_SWITCH_S)
        # Otherwise a full garbage collection would scan every loaded object during a tick.
        gc.freeze()
        try:
            while not interrupted() and not any(node.done for node in nodes):
                executor.spin_once(SPIN_S)
        finally:
            for node in reversed(nodes):
                node.stop()
        deadline = time.monotonic() + LINGER_S
        while any(node.lingers() for node in nodes) and time.monotonic() < deadline:
            executor.spin_once(SPIN_S)


def run_alone(node_class: type[GraphNode[Any]]) -> int:
    """Run one node as the whole of its process, and return the exit status."""
    try:
        with ros_context(_network_parameter(), sys.argv) as interrupted:
            spin([node_class()], interrupted)
    except TendonError as error:
        print(f"{node_class.NAME}: {error}", file=sys.stderr)
        return BAD_INPUT
    return 0


def _network_parameter() -> str:
    """Return the parameter `network`, which is needed before ROS starts and can parse it."""
    return "open" if "network:=open" in sys.argv else "loopback"
