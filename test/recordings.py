"""Bags as other programs write and read them, to check ours against."""

import struct

import zstandard
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader
from mcap.writer import Writer
from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr


def rows(path, survey=None):
    return [(own.name, own.time_ns, own.data) for own in Bag(path).records(survey)]


def rows_by_rosbags(folder):
    with AnyReader([folder]) as reader:
        return [(c.topic, time_ns, bytes(data)) for c, time_ns, data in reader.messages()]


def rows_by_mcap(file):
    """Of a whole file, with every checksum verified."""
    names, found = {}, []
    with file.open("rb") as stream:
        for record in StreamReader(stream, validate_crcs=True).records:
            if isinstance(record, Channel):
                names[record.id] = record.topic
            elif isinstance(record, Message):
                found.append((names[record.channel_id], record.log_time, record.data))
    return found


def spans(content, opcode=0x05):
    """Where each complete record of that kind, by default a message, begins and ends."""
    found, start = [], 8
    while start + 9 <= len(content):
        kind, length = struct.unpack_from("<BQ", content, start)
        end = start + 9 + length
        if kind == opcode and end <= len(content):
            found.append((start, end))
        start = end
    return found


def written_by_mcap(records, file, **options):
    writer, channels = Writer(str(file), **options), {}
    writer.start("ros2")
    for own in records:
        if own.name not in channels:
            schema = writer.register_schema(own.channel.type, "ros2msg", own.channel.definition)
            channels[own.name] = writer.register_channel(own.name, "cdr", schema)
        writer.add_message(channels[own.name], own.time_ns, own.data, own.time_ns)
    writer.finish()
    return file


def written_by_rosbags(records, folder, storage="SQLITE3", compression=None, qos=()):
    writer = rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for own in records:
            if own.name not in connections:
                connections[own.name] = writer.add_connection(
                    own.name, own.channel.type, typestore=cdr.typestore(), offered_qos_profiles=qos
                )
            writer.write(connections[own.name], own.time_ns, own.data)
    return folder


def packed(file):
    target = file.with_name(f"{file.name}.zstd")
    target.write_bytes(zstandard.compress(file.read_bytes()))
    return target


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
