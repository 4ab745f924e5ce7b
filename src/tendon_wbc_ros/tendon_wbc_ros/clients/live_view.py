"""The ROS side of `tendon view --live`: a node that only subscribes, which the viewer polls."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy

from tendon_wbc.cli.options import settings_from
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc.view.history import TICK_TOPICS
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.settings import GraphSettings
from tendon_wbc_ros.transport import wire

TOPICS: list[Topic[Any]] = [topics.RUN_INFO, topics.EVENTS, *TICK_TOPICS]
TICK_DEPTH = 64
"""How many ticks may pass between two polls before the oldest are dropped."""

TakeMessages = Callable[[], list[tuple[Topic[Any], bytes]]]


@contextmanager
def watch(namespace: str, network: str) -> Iterator[tuple[TakeMessages, Callable[[], bool]]]:
    """Join the graph, and yield two functions.

    The first returns the messages that have arrived since its last call, without waiting. The
    second tells whether a stop has been asked for.
    """
    options = argparse.Namespace(namespace=namespace, network=network)
    settings = settings_from(options, GraphSettings)
    with process.ros_context(settings.network, []) as interrupted:
        node = rclpy.create_node(
            f"viewer_{os.getpid()}",
            namespace=settings.namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        subscriptions = {
            topic: node.create_subscription(
                wire.message_class(topic), topic.name, lambda _: None, _qos(topic), raw=True
            )
            for topic in TOPICS
        }

        def take_messages() -> list[tuple[Topic[Any], bytes]]:
            return [
                (topic, data)
                for topic, subscription in subscriptions.items()
                for data, _ in wire.take_waiting(subscription)
            ]

        try:
            yield take_messages, interrupted
        finally:
            node.destroy_node()


def _qos(topic: Topic[Any]) -> QoSProfile:
    """Return a topic's QoS. Control topics are best effort, so no stage resends for the viewer."""
    if topic.latched:
        return wire.qos(wire.RECORDING_DEPTH, latched=True)
    return QoSProfile(depth=TICK_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
