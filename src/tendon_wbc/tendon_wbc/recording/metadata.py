"""rosbag2's `metadata.yaml`. Other tools need it; we only check a bag against it."""

import re
from collections import Counter
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from tendon_wbc.files import read_yaml
from tendon_wbc.recording.records import Channel, Record

NAME = "metadata.yaml"


class BagInformation(BaseModel):
    message_count: int
    relative_file_paths: list[str]


class _File(BaseModel):
    rosbag2_bagfile_information: BagInformation


def read(folder: Path) -> BagInformation:
    return read_yaml(_File, folder / NAME).rosbag2_bagfile_information


class MessageCounts:
    """The messages of each channel, and the span of their log times."""

    def __init__(self) -> None:
        self.counts: Counter[Channel] = Counter()
        self.first_ns = self.last_ns = 0

    def add(self, record: Record) -> None:
        self.first_ns = min(self.first_ns, record.time_ns) if self.counts else record.time_ns
        self.last_ns = max(self.last_ns, record.time_ns)
        self.counts[record.channel] += 1


def information(file: str, channels: Iterable[Channel], tally: MessageCounts) -> dict[str, Any]:
    """Version 9 spells QoS policies in words, and as YAML instead of a string of it."""

    def extent() -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": tally.first_ns},
            "duration": {"nanoseconds": tally.last_ns - tally.first_ns},
            "message_count": tally.counts.total(),
        }

    channels = list(channels)
    in_words = any(re.search(r"history: [a-z]", own.qos) for own in channels)
    listed = [
        {
            "topic_metadata": {
                "name": own.name,
                "type": own.type,
                "serialization_format": own.encoding,
                "offered_qos_profiles": _profiles(own.qos) if in_words else own.qos,
                "type_description_hash": own.type_hash,
            },
            "message_count": tally.counts[own],
        }
        for own in channels
    ]
    return {
        "version": 9 if in_words else 8,
        "storage_identifier": "mcap",
        **extent(),
        "topics_with_message_count": listed,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file],
        "files": [{"path": file, **extent()}],
        "custom_data": None,
        "ros_distro": "jazzy",
    }


def _profiles(qos: str) -> Any:
    try:
        return YAML(typ="safe").load(qos) or []
    except YAMLError:
        return []


def as_text(content: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(content, text)
    return text.getvalue()
