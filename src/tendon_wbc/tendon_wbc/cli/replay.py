"""The command `tendon bag replay`."""

import argparse
from typing import Any, get_args

from tendon_wbc.cli.options import require_range
from tendon_wbc.cli.program import FAILED, Parser, Subcommands, add_command, report
from tendon_wbc.inference.backend import Backend
from tendon_wbc.signals import Mapping

FAILING_VERDICTS = ("differs", "unverified")
MAX_LISTED = 20
VERDICTS = {
    "reproduced": "Reproduced: every recorded command, to {tolerance:g} rad.",
    "partial": "Reproduced in part, to {tolerance:g} rad. The spans above are not verified.",
    "differs": "NOT reproduced: the replay differs from the bag.",
    "unverified": "NOT verified: the bag holds no command that could be compared.",
    "what-if": "This is what would have been sent with another {changed}, open loop on the "
    "recorded states. It does not show how the robot would have moved.",
}


def add_replay_command(commands: Subcommands) -> Parser:
    """Add `replay` to the subcommands of `tendon bag`, which adds the argument BAG to it."""
    parser = add_command(
        commands,
        "replay",
        "Feed a bag through the stages again, and compare the commands.",
        _replay,
        example="tendon bag replay bags/first --mapping off",
    )
    parser.add_argument("--policy", help="a policy folder to use (default: the recorded run's)")
    parser.add_argument("--mapper", help="a mapper folder to use (default: the recorded run's)")
    parser.add_argument(
        "--mapping",
        choices=get_args(Mapping),
        type=str.lower,
        help="how joint targets become motor commands, except during a fallback; a mapper "
        "reaches the applied command only under on (default: as recorded)",
    )
    parser.add_argument(
        "--backend",
        choices=get_args(Backend),
        type=str.lower,
        help="what runs the networks: the CPU, or an RK3588's NPU (default: as recorded)",
    )
    parser.add_argument("--robot", help="a robot's YAML, for its MJCF and its supervisor's limits")
    parser.add_argument("--model", help="the robot's MJCF, if it has been moved since the run")
    parser.add_argument(
        "--motion",
        nargs="+",
        action="extend",
        default=[],
        help="the files of the clips that were played, if they have been moved since the run",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=1e-6,
        help="by how much a command may differ from the bag's, in rad (default: %(default)g)",
    )
    return parser


def _replay(arguments: argparse.Namespace) -> int:
    from dataclasses import fields

    from tendon_wbc.recording.reader import Bag
    from tendon_wbc.replay.recorded_run import Overrides
    from tendon_wbc.replay.report import replay

    require_range("--tolerance", arguments.tolerance, 0, 1)
    options = {field.name: getattr(arguments, field.name) for field in fields(Overrides)}
    result = replay(Bag(arguments.bag), Overrides(**options), arguments.tolerance)
    changed = " and ".join(result["changed"])
    lines = [
        f"{arguments.bag}: {result['ticks']:,} ticks",
        *map(_topic_line, result["topics"]),
        *_supervisor_lines(result["supervisor"]),
        *_span_lines(result["unverifiable"]),
        *(f"note: {note}" for note in result["notes"]),
        VERDICTS[result["verdict"]].format(tolerance=result["tolerance"], changed=changed),
    ]
    report(arguments, result, "\n".join(lines))
    return FAILED if result["verdict"] in FAILING_VERDICTS else 0


def _topic_line(topic: dict[str, Any]) -> str:
    line = f"  {topic['topic']:24} {topic['ticks_compared']:9,} compared"
    if topic["max_difference"]:
        line += ", largest {max_difference:.2g} rad at tick {tick}, {name}".format(**topic)
    if topic["ticks_differing"]:
        line += "; {ticks_differing:,} differ, from tick {first_differing_tick}".format(**topic)
    return line


def _supervisor_lines(supervisor: dict[str, Any]) -> list[str]:
    summary = f"  {'supervisor':24} {supervisor['ticks_checked']:9,} decisions checked"
    if supervisor["first_differing_tick"] is not None:
        summary += f"; they differ from tick {supervisor['first_differing_tick']}"
    responses = supervisor["responses"][:MAX_LISTED]
    return [summary, *("replayed {kind} at tick {tick}: {detail}".format(**r) for r in responses)]


def _span_lines(spans: list[dict[str, Any]]) -> list[str]:
    lines = [
        "unverifiable: {topic}, ticks {first_tick} to {last_tick}: {reason}".format(**span)
        for span in spans[:MAX_LISTED]
    ]
    if len(spans) > MAX_LISTED:
        lines.append(f"unverifiable: {len(spans) - MAX_LISTED} more, which --json lists")
    return lines
