"""Typed publishers and subscriptions over the library's table of topics, with one QoS table."""

import array
import secrets
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tendon_wbc_msgs import msg

from tendon_wbc.signals import Array
from tendon_wbc.transport import cdr
from tendon_wbc.transport.publishers import SENDER_BYTES, PublisherFilter
from tendon_wbc.transport.topics import Topic

Signal = TypeVar("Signal")

FEW = 8
"""Control uses only the newest message, but keeps a few, so a foreign one cannot push it out."""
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


def _has_sender(topic: Topic[Any]) -> bool:
    return hasattr(topic.signal, "sender")


class TickPublisher(Generic[Signal]):
    def __init__(self, node: Node, topic: Topic[Signal]) -> None:
        profile = qos(EVERY, topic.latched)
        self.publisher = node.create_publisher(message_class(topic), topic.name, profile)
        self._sender = secrets.token_bytes(SENDER_BYTES) if _has_sender(topic) else None

    def __call__(self, signal: Signal) -> None:
        data = cdr.encode(signal)
        self.publisher.publish(data[:-SENDER_BYTES] + self._sender if self._sender else data)


def subscribe(
    node: Node, topic: Topic[Signal], callback: Callable[[Signal], None], depth: int = 1
) -> None:
    """To every publisher, and every run."""
    node.create_subscription(
        message_class(topic),
        topic.name,
        lambda data: callback(cdr.decode(data, topic.signal)),
        qos(depth, topic.latched),
        raw=True,
    )


class TickSubscriber(Generic[Signal]):
    """A control topic's newest message that is of this run, and from its own publisher."""

    def __init__(
        self,
        node: Node,
        topic: Topic[Signal],
        callback: Callable[[Signal], None],
        run_id: int | None = None,
    ) -> None:
        """It passes nothing until it has a `run_id`."""
        self._run_id = run_id
        self._signal, self._callback, self._own = topic.signal, callback, PublisherFilter()
        self._signed = _has_sender(topic)
        self.subscription = node.create_subscription(
            message_class(topic), topic.name, self._hear, qos(FEW), raw=True
        )

    def follow(self, run_id: int) -> None:
        if run_id != self._run_id:
            self._run_id, self._own = run_id, PublisherFilter()

    def poll(self) -> None:
        """For one that no executor waits on."""
        self._hear(self._take())

    def _hear(self, data: bytes | None) -> None:
        newest = None
        while data:
            run_id, tick = cdr.stamp(data)
            sender = data[-SENDER_BYTES:] if self._signed else b""
            if run_id == self._run_id and self._own.is_news(sender, tick):
                newest = data
            data = self._take()
        if newest:
            self._callback(cdr.decode(newest, self._signal))

    def _take(self) -> bytes | None:
        taken = self.subscription.handle.take_message(self.subscription.msg_type, True)
        return taken and taken[0]
