"""`tendon bag replay`."""

import argparse
from typing import Any, get_args

from tendon_wbc.cli.program import add_command, report
from tendon_wbc.errors import InputError
from tendon_wbc.inference.backend import Backend
from tendon_wbc.signals import Mapping

FAILED = ("differs", "unverified")
LISTED = 20
VERDICTS = {
    "reproduced": "Reproduced: every recorded command, to {tolerance:g} rad.",
    "partial": "Reproduced in part, to {tolerance:g} rad. The spans above are not verified.",
    "differs": "NOT reproduced: the replay differs from the bag.",
    "unverified": "NOT verified: the bag holds no command that could be compared.",
    "what-if": "This is what would have been sent with another {changed}, open loop on the "
    "recorded states. It does not show how the robot would have moved.",
}


def add_replay(actions: Any) -> argparse.ArgumentParser:
    summary = "Feed a bag through the stages again, and compare the commands."
    parser = add_command(actions, "replay", summary, _replay)
    parser.add_argument("--policy", help="another policy, or where the bag's now is")
    parser.add_argument("--mapper", help="another mapper, or where the bag's now is")
    for name, choices, what in (("mapping", Mapping, "obey"), ("backend", Backend, "infer with")):
        text = f"{what} this one (default: the bag's)"
        parser.add_argument(f"--{name}", choices=get_args(choices), type=str.lower, help=text)
    parser.add_argument("--robot", help="where the robot's YAML now is, to find its MJCF")
    parser.add_argument("--model", help="where the robot's MJCF now is")
    parser.add_argument(
        "--motion", nargs="+", action="extend", default=[], help="where played clips now are"
    )
    parser.add_argument(
        "--tolerance", type=float, default=1e-6, help="in rad (default: %(default)g)"
    )
    return parser


def _replay(arguments: argparse.Namespace) -> int:
    from dataclasses import fields

    from tendon_wbc.recording.reader import Bag
    from tendon_wbc.replay.controller import Overrides
    from tendon_wbc.replay.report import replay

    if not 0.0 <= arguments.tolerance <= 1.0:
        raise InputError(f"--tolerance {arguments.tolerance}: must be from 0 to 1")
    given = Overrides(**{own.name: getattr(arguments, own.name) for own in fields(Overrides)})
    found = replay(Bag(arguments.bag), given, arguments.tolerance)
    spans = found["unverifiable"]
    lines = [
        f"{arguments.bag}: {found['ticks']:,} ticks",
        *map(_topic, found["topics"]),
        *(
            "unverifiable: {topic}, ticks {first_tick} to {last_tick}: {reason}".format(**span)
            for span in spans[:LISTED]
        ),
        *[f"unverifiable: {len(spans) - LISTED} more, which --json lists"] * (len(spans) > LISTED),
        *(f"note: {note}" for note in found["notes"]),
        VERDICTS[found["verdict"]].format(
            tolerance=found["tolerance"], changed=" and ".join(found["changed"])
        ),
    ]
    report(arguments, found, "\n".join(lines))
    return int(found["verdict"] in FAILED)


def _topic(own: dict[str, Any]) -> str:
    line = f"  {own['topic']:24} {own['ticks_compared']:9,} compared"
    if own["max_difference"]:
        line += f", largest {own['max_difference']:.2g} rad at tick {own['tick']}, {own['name']}"
    if own["ticks_differing"]:
        line += f"; {own['ticks_differing']:,} differ, from tick {own['first_differing_tick']}"
    return line
