"""Writes a rosbag2 folder of one MCAP file."""

import os
from contextlib import suppress
from pathlib import Path

from tendon_wbc.files import atomic_replace
from tendon_wbc.recording import framing, metadata
from tendon_wbc.recording.mcap_writer import McapWriter
from tendon_wbc.recording.records import Channel, Record


class McapOutput:
    """A bag that is being written. A recording is `sealed`, as `McapWriter` explains."""

    def __init__(self, folder: Path, sealed: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{folder.resolve().name}_0.mcap"
        self._totals = metadata.MessageCounts()
        self._mcap = McapWriter(self.path, sealed)
        self._schemas: dict[tuple[str, str, bytes], int] = {}
        self._channels: dict[Channel, int] = {}

    def declare(self, channel: Channel) -> int:
        """Add a channel to the file unless it is there, and return its id."""
        if channel not in self._channels:
            schema = channel.type, channel.definition_encoding, channel.definition
            if schema not in self._schemas:
                self._schemas[schema] = self._mcap.add_schema(*schema)
            channel_metadata = {
                "offered_qos_profiles": channel.qos,
                "topic_type_hash": channel.type_hash,
            }
            if channel.counted:
                channel_metadata[framing.COUNTED_KEY] = "true"
            self._channels[channel] = self._mcap.add_channel(
                channel.name, channel.encoding, self._schemas[schema], channel_metadata
            )
        return self._channels[channel]

    def add(self, record: Record) -> None:
        channel_id = self.declare(record.channel)
        self._mcap.add_message(
            channel_id, record.number, record.time_ns, record.sent_ns, record.data
        )
        self._totals.add(record)

    def flush(self) -> None:
        """Hand all that was added to the kernel, where it outlives the process."""
        self._mcap.flush()

    def sync(self) -> None:
        """Force the file and its folders from the kernel to the disk. Any thread may call it."""
        os.fsync(self._mcap.fileno())
        for folder in self.path.resolve().parents[:2]:
            with suppress(OSError):  # Not every file system can sync a folder.
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def finish(self, notes: dict[str, dict[str, str]]) -> None:
        """Write the notes, the file's index and `metadata.yaml`, and sync them to the disk."""
        information = metadata.information(self.path.name, self._channels, self._totals)
        # rosbag2 learns how the QoS is spelt from this copy of the metadata inside the file.
        notes = notes | {"rosbag2": {"serialized_metadata": metadata.as_text(information)}}
        for name, note in notes.items():
            self._mcap.add_metadata(name, note)
        self._mcap.finish()
        os.fsync(self._mcap.fileno())
        text = metadata.as_text({"rosbag2_bagfile_information": information})
        with atomic_replace(self.path.with_name(metadata.NAME)) as scratch:
            scratch.write_text(text, "utf-8")
        self.sync()

    def close(self) -> None:
        self._mcap.close()
