"""Every call into rosbag2_py, which comes with a full ROS 2 installation and not with pip."""

from collections import Counter
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.files import require_new
from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.records import Channel
from tendon_wbc.recording.standard_copies import StandardCopies
from tendon_wbc.recording.storage import ZSTD_SUFFIX
from tendon_wbc.recording.writer import signal_channel, standard_channel
from tendon_wbc.transport import topics
from tendon_wbc.transport.migration import MessageMigration
from tendon_wbc.transport.standard_messages import StandardTopic
from tendon_wbc.transport.topics import Topic

StoredMessage = tuple[Topic[Any], bytes]

MAX_UNWRITTEN_BYTES = 2_000_000
"""Writing has failed if the file lags further. rosbag2 holds only a 768 KiB chunk in memory."""


def import_for_recording() -> Any:
    """Return the module rosbag2_py, or raise `TendonError` with the remedy for a recorder."""
    return _import_rosbag2("the recorder rosbag2", "leave `recorder` at `own`")


class Rosbag2Writer:
    """Writes an indexed MCAP bag as `ros2 bag record` does, with the interface of `BagWriter`."""

    def __init__(
        self, folder: Path, recorded: Sequence[Topic[Any]], namespace: str, counted: bool = False
    ) -> None:
        """Create the bag. `counted` is ignored, since rosbag2 stores no sequence numbers."""
        rosbag2_py = import_for_recording()
        require_new(folder)
        self._folder = folder.resolve()
        self._namespace, self._copies = namespace, StandardCopies(namespace)
        self._names: dict[Topic[Any] | StandardTopic, str] = {}
        self._writer = rosbag2_py.SequentialWriter()
        self._message_bytes = self._time_ns = 0
        self._error: str | None = None
        self.lost: Counter[str] = Counter()
        try:
            if self._folder.exists():
                self._folder.rmdir()  # It is empty, and rosbag2 insists on making it.
            storage = rosbag2_py.StorageOptions(uri=str(self._folder), storage_id="mcap")
            self._writer.open(storage, rosbag2_py.ConverterOptions())
            for topic in recorded:
                self._declare(topic, signal_channel(topic, namespace))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{folder}: cannot be written: {error}") from None

    @property
    def writing(self) -> bool:
        """Whether the file keeps growing. rosbag2 itself takes no notice of a full disk."""
        if not self._error and self._message_bytes - self._file_bytes() > MAX_UNWRITTEN_BYTES:
            self._error = "its file has stopped growing"
        return not self._error

    def write(self, topic: Topic[Any], time_ns: int, data: bytes) -> None:
        """Write a message, and its copies as standard messages.

        rosbag2 sorts by time, so a time that is earlier than the last one is raised to it.
        """
        if self._error:
            return
        self._time_ns = max(time_ns, self._time_ns)
        try:
            self._write(topic, data)
            for copy, copy_data in self._copies.of(topic, data):
                if copy not in self._names:
                    self._declare(copy, standard_channel(copy, self._namespace))
                self._write(copy, copy_data)
        except RuntimeError as error:
            self._error = str(error)

    def count_lost(self, topic: Topic[Any], count: int) -> None:
        self.lost[self._names[topic]] += count

    def close(self) -> None:
        try:
            self._writer.close()
        except RuntimeError as error:
            self._error = self._error or str(error)
        if self._error or self._file_bytes() < self._message_bytes:
            cause = self._error or "its file is smaller than its messages"
            raise TendonError(f"{self._folder}: the recording is cut short: {cause}")

    def _declare(self, topic: Topic[Any] | StandardTopic, channel: Channel) -> None:
        self._writer.create_topic(_topic_metadata(len(self._names), channel))
        self._names[topic] = channel.name

    def _write(self, topic: Topic[Any] | StandardTopic, data: bytes) -> None:
        self._message_bytes += len(data)
        self._writer.write(self._names[topic], data, self._time_ns)

    def _file_bytes(self) -> int:
        return sum(file.stat().st_size for file in self._folder.glob("*.mcap"))


def read(path: Path, wanted: Collection[Topic[Any]]) -> Generator[StoredMessage, None, None]:
    """Yield these topics' messages in recorded order, upgraded to this release's format."""
    rosbag2_py = _import_rosbag2(
        "a replay in the graph", "use `tendon bag replay`, which needs no ROS"
    )
    with TemporaryDirectory() as scratch:
        try:
            reader = _open_reader(rosbag2_py, path, Path(scratch))
            topic_by_name = {
                stored.name: Channel(stored.name, stored.type).topic
                for stored in reader.get_all_topics_and_types()
            }
            migration = MessageMigration()
            while reader.has_next():
                name, data, _ = reader.read_next()
                if (topic := topic_by_name.get(name)) and topic in wanted:
                    yield topic, migration.upgrade(topic, data)
        except RuntimeError as error:
            raise InputError(
                f"{path}: rosbag2 cannot read it ({error}); `tendon bag repair` makes a whole copy"
            ) from None


def require_readable(path: Path) -> None:
    """Refuse a bag that rosbag2 cannot open, or whose first reference it cannot read."""
    with closing(read(path, [topics.REFERENCE])) as messages:
        next(messages, None)


def _import_rosbag2(needed_by: str, alternative: str) -> Any:
    try:
        import rosbag2_py
    except ImportError as error:
        raise TendonError(
            f"{needed_by} needs rosbag2_py, which does not import ({error}): source a full ROS 2 "
            f"installation, or {alternative}"
        ) from None
    return rosbag2_py


def _topic_metadata(number: int, channel: Channel) -> Any:
    """Return a topic's description. Without its QoS, `ros2 bag play` would not latch it."""
    rosbag2_py = import_for_recording()
    qos = rosbag2_py._storage.QoS(100).reliable()
    is_latched = channel.topic is not None and channel.topic.latched
    return rosbag2_py.TopicMetadata(
        id=number,
        name=channel.name,
        type=channel.type,
        serialization_format="cdr",
        offered_qos_profiles=[qos.transient_local() if is_latched else qos],
        type_description_hash=channel.type_hash,
    )


def _open_reader(rosbag2_py: Any, path: Path, scratch: Path) -> Any:
    reader = rosbag2_py.SequentialReader()
    if path.is_dir():
        metadata = rosbag2_py.MetadataIo().read_metadata(str(path))
        if metadata.compression_format:
            # rosbag2 unpacks a file beside itself and leaves it there, so it is given links.
            packed = {file.name for file in Bag(path).files if file.suffix == ZSTD_SUFFIX}
            plain = {file.name for file in Bag(path).files} - packed
            if not {*metadata.relative_file_paths} <= (packed or plain):
                raise InputError(f"{path}: its metadata.yaml names files that are not the bag's")
            for name in {"metadata.yaml", *metadata.relative_file_paths}:
                (scratch / name).symlink_to(path.absolute() / name)
            reader, path = rosbag2_py.SequentialCompressionReader(), scratch
    reader.open(rosbag2_py.StorageOptions(uri=str(path)), rosbag2_py.ConverterOptions())
    return reader
