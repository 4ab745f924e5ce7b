"""The graph of a replay: the policy and the mappings as a bag names them, and a player.

Of the bag's settings only the names of models are taken. Its driver, its network and its
`mapper_node` are not, and no bridge is planned, so nothing here can connect to a robot.
"""

import heapq
import os
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse
from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc.runtime.settings import NO_MOTION, Settings
from tendon_wbc.signals import PROBE_TICK, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.run_metadata import RunMetadata, make_run_info
from tendon_wbc.transport.topics import StageWiring, Topic
from tendon_wbc_ros.launching.plan import GraphPlan, recorders
from tendon_wbc_ros.settings import PLAYER, GraphSettings, PlayerParameters
from tendon_wbc_ros.transport.network import claim_namespace
from tendon_wbc_ros.transport.rosbag2 import StoredMessage

NAMESPACE = "replay"
FROM_BAG = ("robot", "model", "policy", "mapper")
"""The settings that a replay takes from the bag, unless they are given."""
OPTIONS = ("bag", "rate", *FROM_BAG, "record", "recorder", "namespace")
PLAYED: tuple[Topic[Any], ...] = (topics.STATE, topics.REFERENCE, topics.APPLIED, topics.EVENTS)
"""The topics that are played from the bag, in their order within a tick.

The reference is played and not recomputed, since it depends on what the operator asked for.
"""
HASH_KEYS = {"robot": "robot description", "policy": "policy", "mapper": "mapper"}
"""The key in `run_info`'s hashes for each setting that names a file."""
REORDER_WINDOW = 2000
"""The number of messages buffered to sort them by tick. A recorder's disorder is less than this."""


def plan(options: GraphSettings) -> GraphPlan:
    """Check the bag and the files that it names, and return the nodes of its replay."""
    bag = Bag(bag_path(options))
    bag.require([topics.RUN_INFO, *PLAYED])
    recorded = bag.metadata()
    first_signals(bag)  # This refuses a topic that has no message.
    for topic, _, record in bag.messages(PLAYED):
        bag.decode(record, topic)  # rosbag2 skips our checksums, and would play damaged data.
    requested = options.model_dump(include=set(OPTIONS), exclude_unset=True)
    values = {name: value for name, value in recorded.raw_settings.items() if name in FROM_BAG}
    values |= {"namespace": NAMESPACE, "run_id": new_run_id()} | requested
    settings = parse(GraphSettings, values, f"{bag.path}'s settings")
    if not settings.namespace.strip("/"):
        raise InputError(f"a replay needs a namespace of its own, such as `{NAMESPACE}`")
    # This refuses a namespace that is in use. The player takes the lock for the replay itself.
    claim_namespace(settings.namespace, int(os.environ.get("ROS_DOMAIN_ID") or 0)).close()

    config = _resolve_models(settings)
    Controller.build(config)  # This refuses a network that is damaged.
    _require_same(config, recorded, bag.path, [name for name in HASH_KEYS if name not in requested])
    recorded.calibration(config.robot)  # This refuses a calibration that does not fit.
    nodes = [wiring.node for wiring in stages(config.sources)]
    return GraphPlan(settings, [*nodes, *recorders(settings), PLAYER])


def stages(sources: Collection[str]) -> list[StageWiring]:
    """Return the stages that answer in a replay: all but the reference, which is played."""
    return [wiring for wiring in topics.stages(sources) if wiring.output not in PLAYED]


def run_info(settings: PlayerParameters, recorded: RunMetadata, run_id: int) -> RunInfo:
    """Return the recorded run's description, but with the models that answer in the replay."""
    config, model_keys = _resolve_models(settings), HASH_KEYS.values()
    hashes = {key: digest for key, digest in recorded.hashes.items() if key not in model_keys}
    hashes |= {key: digest for key, digest in config.hashes.items() if key in model_keys}
    values = recorded.raw_settings | settings.model_dump(include={"bag", *FROM_BAG})
    calibration = recorded.calibration(config.robot)
    return make_run_info(run_id, calibration, recorded.origin, config.sources, values, hashes)


def bag_path(settings: PlayerParameters) -> Path:
    if not settings.bag:
        raise InputError("a replay has nothing to play: give `bag`")
    return Path(settings.bag).expanduser()


def first_signals(bag: Bag) -> dict[Topic[Any], Any]:
    """Return the first signal on each played topic that has probes."""
    signals = {topic: next(bag.read(topic), None) for topic in PLAYED if topic.probed}
    if empty := [topic.name for topic, signal in signals.items() if signal is None]:
        raise InputError(f"{bag.path}: holds no message on {', '.join(empty)}")
    return signals


def by_tick(
    messages: Iterable[StoredMessage], run_id: int
) -> Iterator[tuple[int, list[StoredMessage]]]:
    """Yield each tick of one run with its messages, and leave out the probes."""
    for tick, group in groupby(_in_order(messages, run_id), key=lambda entry: entry[0]):
        yield tick, [entry[-1] for entry in group]


def _in_order(
    messages: Iterable[StoredMessage], run_id: int
) -> Iterator[tuple[int, int, int, StoredMessage]]:
    """Yield each message after its sort key: its tick, its topic's place and its arrival."""
    waiting: list[tuple[int, int, int, StoredMessage]] = []
    for arrival, (topic, data) in enumerate(messages):
        stamp = cdr.stamp(data, topic.signal)
        if stamp.run_id == run_id and stamp.tick != PROBE_TICK:
            heapq.heappush(waiting, (stamp.tick, PLAYED.index(topic), arrival, (topic, data)))
        if len(waiting) > REORDER_WINDOW:
            yield heapq.heappop(waiting)
    yield from sorted(waiting)


def _resolve_models(settings: PlayerParameters) -> RunConfig:
    """Return the config of a simulated run that has the replay's robot and models."""
    return resolve(Settings(**settings.model_dump(include=set(FROM_BAG)), motion=[NO_MOTION]))


def _require_same(config: RunConfig, recorded: RunMetadata, bag: Path, names: list[str]) -> None:
    """Refuse a robot, or a file of the settings in `names`, that is not the recorded run's."""
    robot, info = config.robot, recorded.info
    expected = robot.name, robot.joints, robot.motors, robot.links
    if expected != (info.robot, info.joint_names, info.motor_names, info.link_names):
        raise MismatchError(f"{bag}: its joints, motors or links are not {robot.name}'s, in order")
    for name in names:
        then, now = recorded.hashes.get(HASH_KEYS[name]), config.hashes.get(HASH_KEYS[name])
        if then and now and then != now:
            raise MismatchError(
                f"{bag}: its {name} has changed since it was recorded; give the one to use as "
                f"{name}:=…"
            )
