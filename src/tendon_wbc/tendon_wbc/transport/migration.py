"""Upgrades the messages of bags that earlier releases recorded.

Format 2 added a header to `PlantState`, the bridge's inputs to `AppliedCommand`, the streamed
frames to `ReferenceCommand`, and `sources` to `RunInfo`. An upgraded state has its `stamp_ns` as
the header's stamp. The other new fields are left empty.
"""

import math
from dataclasses import replace
from typing import Any

from tendon_wbc.signals import MESSAGE_FORMAT, JointTarget, PlantState, ReferenceCommand
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

OLDEST_FORMAT = 1
CHANGED_TOPICS = (topics.RUN_INFO, topics.STATE, topics.REFERENCE, topics.TARGET, topics.APPLIED)


class MessageMigration:
    """Upgrades the messages of one bag to the present format.

    A topic's first message shows its format, since a bag of a few topics may lack `run_info`.
    """

    def __init__(self) -> None:
        self._is_old: dict[Topic[Any], bool] = {}

    def upgrade(self, topic: Topic[Any], data: bytes) -> bytes:
        """Return the message in the present format. Raise ValueError if an old one is damaged."""
        if topic not in self._is_old:
            self._is_old[topic] = topic in CHANGED_TOPICS and _is_format_1(topic, data)
        if not self._is_old[topic]:
            return data
        return cdr.encode(_with_header(cdr.decode(data, topic.signal, 1)))


def _is_format_1(topic: Topic[Any], data: bytes) -> bool:
    """Return whether format 1 explains more of a message's bytes than the present format does."""

    def unexplained_bytes(message_format: int) -> float:
        try:
            return cdr.decode_prefix(data, topic.signal, message_format)[1]
        except ValueError:
            return math.inf

    return unexplained_bytes(1) < unexplained_bytes(MESSAGE_FORMAT)


def _with_header(signal: Any) -> Any:
    if isinstance(signal, ReferenceCommand | JointTarget):
        return replace(signal, state=_with_header(signal.state))
    if isinstance(signal, PlantState):
        if not 0 <= signal.stamp_ns < 2**31 * 1_000_000_000:
            raise ValueError("its stamp is out of range")
        return replace(signal, time_ns=signal.stamp_ns)
    return signal
