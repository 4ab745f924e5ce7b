"""Publishers and subscriptions that carry the library's signals, with the graph's QoS."""

import array
import secrets
import time
from collections.abc import Callable, Iterator
from typing import Any, Generic

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from tendon_wbc_msgs import msg

from tendon_wbc.signals import Array, Signal
from tendon_wbc.transport import cdr
from tendon_wbc.transport.publishers import PublisherFilter
from tendon_wbc.transport.topics import Topic

CONTROL_DEPTH = 8
"""A stage uses only its newest input. It queues a few, so another run's cannot push that out."""
RECORDING_DEPTH = 2000
"""Publishers and the recorder keep this many, so a recorder that stalls loses nothing."""
RECORDER_READY = "recorder_ready"


def qos(depth: int, latched: bool = False) -> QoSProfile:
    """Return a reliable QoS profile. If it is `latched`, late subscribers get earlier messages."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=depth, durability=durability)


def message_class(topic: Topic[Any]) -> Any:
    return getattr(msg, topic.signal.__name__)


def sequence(values: Array) -> "array.array[float]":
    """Return an array in the form that rclpy takes fastest for a `float64[]` field."""
    return array.array("d", values.astype("d", copy=False).tobytes())


def subscribe(
    node: Node, topic: Topic[Signal], callback: Callable[[Signal], None], depth: int = 1
) -> None:
    """Call back with every signal on a topic, of any publisher and any run."""
    subscribe_raw(node, topic, lambda data: callback(cdr.decode(data, topic.signal)), depth)


def subscribe_raw(
    node: Node, topic: Topic[Any], callback: Callable[[bytes], None], depth: int
) -> Subscription:
    """Call back with the bytes of every message on a topic."""
    profile = qos(depth, topic.latched)
    return node.create_subscription(message_class(topic), topic.name, callback, profile, raw=True)


def take_waiting(subscription: Subscription) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield each message that is waiting, as bytes if raw, and the middleware's information on it.

    It uses the subscription's handle, since rclpy has no public call that takes a message. Without
    that, a stage could not skip to the newest, and the recorder would wake for each one.
    """
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
            yield taken


def wait_for_delivery(node: Node, timeout_s: float) -> None:
    """Wait until every subscriber has what the node has published, but no longer than this.

    A busy subscriber loses datagrams even on loopback, and only their publisher can resend them.
    """
    deadline = time.monotonic() + timeout_s
    for publisher in node.publishers:
        publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))


class TickPublisher(Generic[Signal]):
    """Publishes signals. On a topic that has a `sender`, it signs them with a random number."""

    def __init__(self, node: Node, topic: Topic[Signal]) -> None:
        profile = qos(RECORDING_DEPTH, topic.latched)
        self.publisher = node.create_publisher(message_class(topic), topic.name, profile)
        self._sender = secrets.token_bytes(cdr.SENDER_BYTES) if topic.has_sender else None

    def publish(self, signal: Signal) -> None:
        data = cdr.encode(signal)
        self.publisher.publish(cdr.with_sender(data, self._sender) if self._sender else data)


class TickSubscriber(Generic[Signal]):
    """Calls back with a control topic's newest message, and ignores other runs and publishers."""

    def __init__(
        self,
        node: Node,
        topic: Topic[Signal],
        callback: Callable[[Signal], None],
        run_id: int | None = None,
    ) -> None:
        """No message is passed on until a `run_id` is given, here or through `follow`."""
        self._signal_class, self._has_sender = topic.signal, topic.has_sender
        self._callback, self._run_id, self._filter = callback, run_id, PublisherFilter()
        self.subscription = subscribe_raw(node, topic, self._on_message, CONTROL_DEPTH)

    def follow(self, run_id: int) -> None:
        """Pass the messages of this run from now on."""
        if run_id != self._run_id:
            self._run_id, self._filter = run_id, PublisherFilter()

    def poll(self) -> None:
        """Look for messages, on a subscription that no executor waits on."""
        self._on_message(None)

    def _on_message(self, first: bytes | None) -> None:
        newest = first if first and self._accepts(first) else None
        for data, _ in take_waiting(self.subscription):
            if self._accepts(data):
                newest = data
        if newest:
            self._callback(cdr.decode(newest, self._signal_class))

    def _accepts(self, data: bytes) -> bool:
        run_id, tick = cdr.stamp(data, self._signal_class)
        sender = cdr.sender(data) if self._has_sender else b""
        return run_id == self._run_id and self._filter.accepts(sender, tick)
