"""The command `tendon stream`."""

import argparse
import sys

from tendon_wbc import shipped
from tendon_wbc.cli.graph_clients import load_graph_client
from tendon_wbc.cli.options import add_only, require_range, settings_from
from tendon_wbc.cli.program import FAILED, INTERRUPTED, Subcommands, add_command, report
from tendon_wbc.runtime.settings import RobotSettings
from tendon_wbc.signals import RATE_HZ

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
    parser.add_argument("clip", metavar="CLIP", help="a shipped motion or a clip file")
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


def _stream(arguments: argparse.Namespace) -> int:
    from tendon_wbc.motion import clip
    from tendon_wbc.motion.clip_sender import ClipSender, StreamConditions
    from tendon_wbc.robot.kinematics import Kinematics

    require_range("--rate", arguments.rate, MIN_RATE_HZ, MAX_RATE_HZ)
    require_range("--jitter-ms", arguments.jitter_ms, 0, MAX_JITTER_MS)
    require_range("--loss", arguments.loss, 0, 1)
    require_range("--seed", arguments.seed, 0)
    kinematics = Kinematics(settings_from(arguments, RobotSettings).load_robot())
    motion = clip.load(shipped.MOTIONS.locate(arguments.clip), kinematics)
    conditions = StreamConditions(
        arguments.rate, arguments.jitter_ms / 1e3, arguments.loss, arguments.seed
    )
    sender = ClipSender(kinematics, motion, conditions)
    publish = load_graph_client("stream")
    if arguments.start == "followed":
        print(
            "The stream stands until the robot follows it. Press `s` in tendon-console, or call "
            "the service `follow`. Ctrl-C stops.",
            file=sys.stderr,
        )
    joints = kinematics.robot.joints
    reason = publish(sender, joints, arguments.start, arguments.namespace, arguments.network)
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
