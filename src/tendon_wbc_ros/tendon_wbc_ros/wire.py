"""Typed publishers and subscriptions over the library's table of topics, with one QoS table."""

import array
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tendon_wbc_msgs import msg

from tendon_wbc.recording import messages
from tendon_wbc.recording.topics import Topic
from tendon_wbc.signals import Array

Signal = TypeVar("Signal")

NEWEST = 1
"""Control keeps only the newest message: an old command is worse than none."""
EVERY = 2000
"""Publishers and the recorder keep this many, so a recorder that stalls loses nothing."""
RECORDER_READY = "recorder_ready"


def qos(depth: int, latched: bool = False) -> QoSProfile:
    """Always reliable, so that whichever side starts first, the two match."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=depth, durability=durability)


def message_class(topic: Topic[Any]) -> Any:
    return getattr(msg, topic.signal.__name__)


def sequence(values: Array) -> "array.array[float]":
    return array.array("d", values.astype("d", copy=False).tobytes())


def to_message(signal: Any) -> Any:
    return messages.to_message(signal, partial(getattr, msg), sequence)


class Outlet(Generic[Signal]):
    def __init__(self, node: Node, topic: Topic[Signal]) -> None:
        profile = qos(EVERY, topic.latched)
        self.publisher = node.create_publisher(message_class(topic), topic.name, profile)

    def __call__(self, signal: Signal) -> None:
        self.publisher.publish(to_message(signal))


def subscribe(
    node: Node, topic: Topic[Signal], callback: Callable[[Signal], None], depth: int = NEWEST
) -> None:
    node.create_subscription(
        message_class(topic),
        topic.name,
        lambda message: callback(messages.to_signal(message, topic.signal)),
        qos(depth, topic.latched),
    )
