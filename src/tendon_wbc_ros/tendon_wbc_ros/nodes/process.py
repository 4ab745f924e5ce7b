"""Runs nodes in this process until one is done or a stop is asked for, and closes them in order."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import rclpy
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from tendon_wbc.cli.program import BAD_INPUT
from tendon_wbc.errors import TendonError
from tendon_wbc.priority import raise_priority
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.transport import network

SPIN_S = 0.05
LINGER_S = 3.0
SWITCH_S = 0.0005
"""How long a tick waits for the GIL, several times over, while a clip is loading."""


@contextmanager
def ros(reach: str, args: list[str]) -> Iterator[Callable[[], bool]]:
    """rclpy's own signal handlers would end the context before damping could be published."""
    os.environ.update(network.environment(reach))
    with stop_requests() as interrupted:
        rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield interrupted
        finally:
            rclpy.try_shutdown()


def spin(nodes: Sequence[GraphNode], interrupted: Callable[[], bool]) -> None:
    """Whatever ends it, every node is told to stop, is given time to finish, and is closed."""
    executor = EventsExecutor()
    with ExitStack() as closing:
        for node in nodes:
            executor.add_node(node)
            closing.callback(node.destroy_node)
            closing.callback(node.close)
        closing.callback(executor.shutdown)
        last = nodes[-1]
        wanted = last.PRIORITY and not last.settings.lockstep
        if wanted and not raise_priority(last.PRIORITY) and last.settings.hardware:
            last.get_logger().warning("no real-time priority: raise this user's `rtprio` limit")
        sys.setswitchinterval(SWITCH_S)
        gc.freeze()  # Or a full collection would walk all that is loaded, in mid-tick.
        try:
            while not interrupted() and not any(node.done for node in nodes):
                executor.spin_once(SPIN_S)
        finally:
            for node in reversed(nodes):
                node.stop()
        deadline = time.monotonic() + LINGER_S
        while any(node.lingers() for node in nodes) and time.monotonic() < deadline:
            executor.spin_once(SPIN_S)


def run_alone(kind: type[GraphNode]) -> int:
    """The `main` of a node's own executable."""
    try:
        with ros(_network_parameter(), sys.argv) as interrupted:
            spin([kind()], interrupted)
    except TendonError as error:
        print(f"{kind.NAME}: {error}", file=sys.stderr)
        return BAD_INPUT
    return 0


def _network_parameter() -> str:
    """It is needed before ROS starts, and so before ROS can parse it."""
    return "open" if "network:=open" in sys.argv else "loopback"
