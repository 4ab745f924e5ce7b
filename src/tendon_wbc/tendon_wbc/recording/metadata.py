"""rosbag2's `metadata.yaml`. Other tools need it; we only check a bag against it."""

import re
from collections import Counter
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from tendon_wbc.errors import InputError
from tendon_wbc.files import parse_yaml, read_yaml
from tendon_wbc.recording.records import Channel, Record

NAME = "metadata.yaml"


class BagInformation(BaseModel):
    """The fields of `metadata.yaml` that a bag is checked against."""

    message_count: int
    relative_file_paths: list[str]


class _MetadataFile(BaseModel):
    rosbag2_bagfile_information: BagInformation


def read(folder: Path) -> BagInformation:
    return read_yaml(_MetadataFile, folder / NAME).rosbag2_bagfile_information


class MessageCounts:
    """The messages of each channel, and the span of their log times."""

    def __init__(self) -> None:
        self.counts: Counter[Channel] = Counter()
        self.first_ns = self.last_ns = 0

    def add(self, record: Record) -> None:
        self.first_ns = min(self.first_ns, record.time_ns) if self.counts else record.time_ns
        self.last_ns = max(self.last_ns, record.time_ns)
        self.counts[record.channel] += 1


def information(file: str, channels: Iterable[Channel], totals: MessageCounts) -> dict[str, Any]:
    """Return the metadata of a bag of one MCAP file.

    It is of rosbag2's version 8, unless a channel spells its QoS policies in words. That needs
    version 9, which stores them as YAML and not as a string of it.
    """

    def extent() -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": totals.first_ns},
            "duration": {"nanoseconds": totals.last_ns - totals.first_ns},
            "message_count": totals.counts.total(),
        }

    channels = list(channels)
    qos_in_words = any(re.search(r"history: [a-z]", channel.qos) for channel in channels)
    topics = [
        {
            "topic_metadata": {
                "name": channel.name,
                "type": channel.type,
                "serialization_format": channel.encoding,
                "offered_qos_profiles": _parse_qos(channel.qos) if qos_in_words else channel.qos,
                "type_description_hash": channel.type_hash,
            },
            "message_count": totals.counts[channel],
        }
        for channel in channels
    ]
    return {
        "version": 9 if qos_in_words else 8,
        "storage_identifier": "mcap",
        **extent(),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file],
        "files": [{"path": file, **extent()}],
        "custom_data": None,
        "ros_distro": "jazzy",
    }


def _parse_qos(qos: str) -> Any:
    try:
        return parse_yaml(qos.encode(), "a topic's QoS") or []
    except InputError:
        return []


def as_text(content: dict[str, Any]) -> str:
    """Return block-style YAML, with the keys in the order given."""
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(content, text)
    return text.getvalue()
