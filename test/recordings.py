"""Reads and writes bags with the `mcap` and `rosbags` libraries, as an independent check."""

import struct
import zlib
from io import BytesIO

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.records import Channel, Chunk, Message
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import Writer
from rosbags import rosbag2
from rosbags.highlevel import AnyReader

from tendon_wbc.recording import framing
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr, standard_messages

CHUNK = 0x06


def rows(path, findings=None):
    """Return the (topic, time in ns, bytes) of each message, as `Bag` reads them."""
    return [(record.name, record.time_ns, record.data) for record in Bag(path).records(findings)]


def rows_by_rosbags(folder):
    """Return the `rows` of a bag as `rosbags` reads them."""
    with AnyReader([folder]) as reader:
        return [(c.topic, time_ns, bytes(data)) for c, time_ns, data in reader.messages()]


def rows_by_mcap(file):
    """Return the `rows` of a complete file as `mcap` reads them, with every checksum verified."""
    names, messages = {}, []
    with file.open("rb") as stream:
        for record in StreamReader(stream, validate_crcs=True).records:
            if isinstance(record, Channel):
                names[record.id] = record.topic
            elif isinstance(record, Message):
                messages.append((names[record.channel_id], record.log_time, record.data))
    return messages


def spans(content, opcode=0x05):
    """Return the byte range of each complete MCAP record with this opcode, by default a message."""
    ranges, start = [], 8
    while start + 9 <= len(content):
        kind, length = struct.unpack_from("<BQ", content, start)
        end = start + 9 + length
        if kind == opcode and end <= len(content):
            ranges.append((start, end))
        start = end
    return ranges


def chunk_sizes(content):
    """Return the number of messages in each complete chunk, as `mcap` unpacks it."""
    streams = (BytesIO(content[start + 9 : end]) for start, end in spans(content, CHUNK))
    chunks = (Chunk.read(ReadDataStream(stream)) for stream in streams)
    return [sum(isinstance(r, Message) for r in breakup_chunk(chunk, True)) for chunk in chunks]


def written_without_chunks(records, file):
    """Write the records as our earlier releases did, with seals and no chunks."""
    content = written_by_mcap(records, file, use_chunking=False).read_bytes()
    ends = [end for _, end in spans(content)]
    sealed, start = b"", 0
    for end in [spans(content)[0][0], *ends[17:-1:18], ends[-1]]:
        sealed += content[start:end] + framing.seal(zlib.crc32(content[start:end]))
        start = end
    data_end = content[start : start + 13]
    file.write_bytes(sealed + data_end + struct.pack("<BQ20x", 0x02, 20) + framing.MAGIC)
    return file


def written_by_mcap(records, file, **options):
    """Write the records to a file with `mcap`, and return the file."""
    writer, channels = Writer(str(file), **options), {}
    writer.start("ros2")
    for record in records:
        if record.name not in channels:
            schema = writer.register_schema(
                record.channel.type, "ros2msg", record.channel.definition
            )
            channels[record.name] = writer.register_channel(record.name, "cdr", schema)
    for record in records:
        writer.add_message(channels[record.name], record.time_ns, record.data, record.time_ns)
    writer.finish()
    return file


def written_by_rosbags(records, folder, storage="SQLITE3", compression=None, qos=()):
    """Write the records to a bag with `rosbags`, and return its folder."""
    writer = rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for record in records:
            if record.name not in connections:
                connections[record.name] = writer.add_connection(
                    record.name,
                    record.channel.type,
                    typestore=(cdr if record.topic else standard_messages).typestore(),
                    offered_qos_profiles=qos,
                )
            writer.write(connections[record.name], record.time_ns, record.data)
    return folder


def packed(file):
    """Write a copy of the file beside it, compressed as rosbag2 does, and return the copy."""
    target = file.with_name(f"{file.name}.zstd")
    target.write_bytes(zstandard.compress(file.read_bytes()))
    return target


def contents(folder):
    """Return the bytes of every file under the folder, by path."""
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
