"""The command `tendon stream`."""

import argparse
import sys
import time
from typing import TYPE_CHECKING

from tendon_wbc import shipped
from tendon_wbc.cli.graph_clients import load_graph_client
from tendon_wbc.cli.options import add_only, require_range, settings_from
from tendon_wbc.cli.program import FAILED, INTERRUPTED, Subcommands, add_command, report
from tendon_wbc.errors import RefusedError
from tendon_wbc.runtime.settings import RobotSettings
from tendon_wbc.signals import RATE_HZ

if TYPE_CHECKING:
    from tendon_wbc.robot.description import Robot

GRAPH_TIMEOUT_S, POLL_S = 10.0, 0.05
MIN_RATE_HZ, MAX_RATE_HZ = 25, 120
MAX_JITTER_MS = 1000


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "stream",
        "Publish a clip to a running graph as a live reference.",
        _stream,
        example="tendon stream dance --follow --jitter-ms 40 --loss 0.05",
    )
    parser.add_argument(
        "clip", metavar="CLIP", help="a shipped motion, a clip file, or a joint trajectory (CSV)"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--follow",
        dest="start",
        action="store_const",
        const="request",
        help="ask the robot to follow; by default the stream stands until someone else asks",
    )
    start.add_argument(
        "--now",
        dest="start",
        action="store_const",
        const="now",
        help="play the clip at once, whether or not the robot follows",
    )
    parser.set_defaults(start="followed")
    parser.add_argument(
        "--rate", type=float, default=RATE_HZ, help="frames a second, 25 to 120 (default: 50)"
    )
    parser.add_argument(
        "--jitter-ms", type=float, default=0.0, help="delay each frame by up to this, at random"
    )
    parser.add_argument(
        "--loss", type=float, default=0.0, help="the share of frames to drop, from 0 to 1"
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the jitter and the loss")
    add_only(parser, RobotSettings, "robot", "model")
    parser.add_argument("--namespace", default="", help="the graph's namespace")
    parser.add_argument(
        "--network",
        choices=["loopback", "open"],
        default="loopback",
        help="`open` reaches a graph on another machine (default: loopback)",
    )


def _choose_robot(arguments: argparse.Namespace) -> "Robot":
    """Return the robot that the options name.

    A joint trajectory names no robot, so without `--robot` the running graph is asked for its own.
    """
    name = arguments.clip
    is_trajectory = name in shipped.TRAJECTORIES.entries() or name.lower().endswith(".csv")
    if is_trajectory and "robot" not in arguments:
        shipped.TRAJECTORIES.locate(name)  # A missing file is refused before any wait.
        if (robot := _robot_of_graph(arguments.namespace, arguments.network)).is_fixed:
            return robot
    return settings_from(arguments, RobotSettings).load_robot()


def _robot_of_graph(namespace: str, network: str) -> "Robot":
    """Return the robot that a running graph describes, without its MJCF."""
    from tendon_wbc.robot.description import Robot
    from tendon_wbc.transport import cdr, topics
    from tendon_wbc.transport.run_metadata import RunMetadata

    with load_graph_client("live_view")(namespace, network) as (take_messages, interrupted):
        deadline_s = time.monotonic() + GRAPH_TIMEOUT_S
        while time.monotonic() < deadline_s:
            if interrupted():
                raise KeyboardInterrupt
            for topic, data in take_messages():
                if topic is topics.RUN_INFO:
                    info = cdr.decode(data, topics.RUN_INFO.signal)
                    return Robot(RunMetadata(info, "the graph").description)
            time.sleep(POLL_S)
    raise RefusedError(
        f"no graph answers in the namespace /{namespace.lstrip('/')}; start one first"
    )


def _stream(arguments: argparse.Namespace) -> int:
    from tendon_wbc.motion import clip
    from tendon_wbc.motion.clip_sender import ClipSender, FrameSender, StreamConditions
    from tendon_wbc.robot.kinematics import Kinematics

    require_range("--rate", arguments.rate, MIN_RATE_HZ, MAX_RATE_HZ)
    require_range("--jitter-ms", arguments.jitter_ms, 0, MAX_JITTER_MS)
    require_range("--loss", arguments.loss, 0, 1)
    require_range("--seed", arguments.seed, 0)
    robot = _choose_robot(arguments)
    path = shipped.motions(robot.is_fixed).locate(arguments.clip)
    conditions = StreamConditions(
        arguments.rate, arguments.jitter_ms / 1e3, arguments.loss, arguments.seed
    )
    if robot.is_fixed:
        motion = clip.load_trajectory(path, robot)
        sender = FrameSender(robot, motion, conditions)
    else:
        kinematics = Kinematics(robot)
        motion = clip.load(path, kinematics)
        sender = ClipSender(kinematics, motion, conditions)
    publish = load_graph_client("stream")
    if arguments.start == "followed":
        print(
            "The stream stands until the robot follows it. Press `s` in tendon-console, or call "
            "the service `follow`. Ctrl-C stops.",
            file=sys.stderr,
        )
    reason = publish(sender, robot, arguments.start, arguments.namespace, arguments.network)
    content = {
        "clip": motion.name,
        "finished": reason is None,
        "reason": reason,
        "frames": sender.frame_count,
        "dropped": sender.lost_count,
    }
    outcome = f"stopped early: {reason}" if reason else "was streamed to its end"
    counts = f"{sender.frame_count} frames, of which {sender.lost_count} were dropped"
    report(arguments, content, f"{motion.name} {outcome} ({counts}).")
    if reason is None:
        return 0
    return INTERRUPTED if reason == "interrupted" else FAILED
