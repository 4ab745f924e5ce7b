"""The graph of a replay: the policy and the mappings as a bag names them, and a player.

Of the bag's settings only the names of models are taken. Its driver, its network and its
`mapper_node` are not, and no bridge is planned, so nothing here can open a link to a robot.
"""

import heapq
import json
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.files import parse, write_yaml
from tendon_wbc.recording.reader import Bag
from tendon_wbc.robot.calibration import CalibrationFile
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.run import new_run_id
from tendon_wbc.runtime.settings import NO_MOTION
from tendon_wbc.signals import PROBE_TICK, RunInfo
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.graph import MAPPER, PLAYER, GraphSettings, claim_namespace
from tendon_wbc_ros.launching.plan import GraphPlan, recorders
from tendon_wbc_ros.transport.rosbag2 import Stored

NAMESPACE = "replay"
FROM_BAG = ("robot", "model", "policy", "mapper")
"""Unless they are given."""
OPTIONS = ("bag", "rate", *FROM_BAG, "record", "recorder", "namespace")
PLAYED: tuple[Topic[Any], ...] = (topics.STATE, topics.REFERENCE, topics.APPLIED, topics.EVENTS)
"""Within a tick, in this order. The recorded reference holds whatever an operator asked for."""
HASHED = {"robot": "robot description", "policy": "policy", "mapper": "mapper"}
WINDOW = 2000
"""A recorder writes one topic's messages ahead of another's by fewer than this."""


def plan(options: GraphSettings, scratch: Path) -> GraphPlan:
    """The nodes read the bag's calibration from a file, which is left under `scratch`."""
    bag = Bag(bag_path(options))
    bag.require([topics.RUN_INFO, *PLAYED])
    info = bag.info()
    firsts(bag)
    for record in bag.records():  # rosbag2 would play damaged data, as it skips our checksums.
        if record.topic and record.topic in PLAYED:
            bag.decode(record, record.topic)
    given = options.model_dump(include=set(OPTIONS), exclude_unset=True)
    recorded = json.loads(info.settings_json)
    chosen = {name: recorded[name] for name in FROM_BAG if name in recorded}
    chosen |= {"namespace": NAMESPACE} | given
    chosen |= {"calibration": str(_calibration(info, bag.path, scratch)), "motion": [NO_MOTION]}
    settings = parse(GraphSettings, chosen | {"run_id": new_run_id()}, f"{bag.path}'s settings")
    if not settings.namespace.strip("/"):
        raise InputError(f"a replay needs a namespace of its own, such as `{NAMESPACE}`")
    claim_namespace(settings.namespace, int(os.environ.get("ROS_DOMAIN_ID") or 0)).close()

    assembly = Assembly(settings)
    settings = settings.changed(**assembly.settings.model_dump())
    _require_same(assembly, info, bag.path, [name for name in HASHED if name not in given])
    stages = ["policy", "static_calibration", *([MAPPER] if assembly.mapper else [])]
    return GraphPlan(settings, [*stages, *recorders(settings), PLAYER])


def bag_path(settings: GraphSettings) -> Path:
    if not settings.bag:
        raise InputError("a replay has nothing to play: give `bag`")
    return Path(settings.bag).expanduser()


def firsts(bag: Bag) -> dict[Topic[Any], Any]:
    """The first signal on each topic that is probed."""
    found = {topic: next(bag.read(topic), None) for topic in PLAYED if topic.probed}
    if empty := [topic.name for topic, first in found.items() if first is None]:
        raise InputError(f"{bag.path}: holds no message on {', '.join(empty)}")
    return found


def by_tick(stored: Iterable[Stored], run_id: int) -> Iterator[tuple[int, list[Stored]]]:
    """One run's messages, without its probes."""
    for tick, group in groupby(_sorted(stored, run_id), key=lambda entry: entry[0]):
        yield tick, [entry[-1] for entry in group]


def _sorted(stored: Iterable[Stored], run_id: int) -> Iterator[tuple[int, int, int, Stored]]:
    waiting: list[tuple[int, int, int, Stored]] = []
    for count, (topic, data) in enumerate(stored):
        run, tick = cdr.stamp(data)
        if run == run_id and tick != PROBE_TICK:
            heapq.heappush(waiting, (tick, PLAYED.index(topic), count, (topic, data)))
        if len(waiting) > WINDOW:
            yield heapq.heappop(waiting)
    yield from sorted(waiting)


def _calibration(info: RunInfo, bag: Path, scratch: Path) -> Path:
    stored = parse(CalibrationFile, json.loads(info.calibration_json), f"{bag}'s calibration")
    path = Path(mkdtemp(prefix="replay-", dir=scratch)) / "calibration.yaml"
    write_yaml(stored.model_dump(mode="json"), path)
    return path


def _require_same(assembly: Assembly, info: RunInfo, bag: Path, names: list[str]) -> None:
    robot, recorded = assembly.robot, json.loads(info.sha256_json)
    ours = robot.name, robot.joints, robot.motors, robot.links
    if ours != (info.robot, info.joint_names, info.motor_names, info.link_names):
        raise MismatchError(f"{bag}: its joints, motors or links are not {robot.name}'s, in order")
    for name in names:
        then, now = recorded.get(HASHED[name]), assembly.hashes.get(HASHED[name])
        if then and now and then != now:
            raise MismatchError(
                f"{bag}: its {name} has changed since it was recorded; give the one to use as "
                f"{name}:=…"
            )
