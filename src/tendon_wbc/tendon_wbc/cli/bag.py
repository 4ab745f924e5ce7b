"""`tendon bag`."""

import argparse
from collections import Counter
from typing import Any

from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.cli.replay import add_replay
from tendon_wbc.runtime.settings import Settings

ROUTINE = {"play", "finish", "mode", "switch", "excite", "excited", "checked", "shutdown"}
"""Events that are counted, and not listed."""
LISTED = 20


def add_commands(commands: Any) -> None:
    summary = "Inspect, repair or replay a recording."
    parser = commands.add_parser("bag", help=summary, description=summary)
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    parser = add_command(actions, "info", "Say what a bag holds, and what it lacks.", _info)
    _add_bag(parser)

    summary = "Copy what a bag holds into a whole, indexed one for other tools."
    parser = add_command(actions, "repair", summary, _repair)
    _add_bag(parser)
    parser.add_argument("--out", type=user_path, help="a new folder (default: BAG-repaired)")

    _add_bag(add_replay(actions))


def _add_bag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=user_path, metavar="BAG", help="a rosbag2 folder, or its file")


def _info(arguments: argparse.Namespace) -> None:
    from tendon_wbc.recording.reader import Bag
    from tendon_wbc.recording.summary import BagSummary, flaws

    found = BagSummary(Bag(arguments.bag)).content()
    lines = [
        f"{found['path']}: {found['messages']:,} messages over {found['duration_s']:.2f} s, "
        f"{found['bytes'] / 1e6:.2f} MB in {len(found['files'])} "
        f"file{'s' * (len(found['files']) > 1)}",
        *_topics(found["topics"]),
        f"lost: {'not counted' if found['lost'] is None else found['lost']}",
        *flaws(found),
        *(f"before its repair, {line}" for line in found["repaired"]),
        *_run(found["run"]),
        *_events(found["events"]),
    ]
    if not found["whole"] and found["messages"]:
        needs = "Every command needs" if found["damage"] else "Other tools may need"
        lines.append(f"{needs} the copy that `tendon bag repair` makes.")
    elif found["whole"] and found["missing"]:
        lines.append("It is whole. For a tool that seeks, `tendon bag repair` adds the index.")
    report(arguments, found, "\n".join(lines))


def _repair(arguments: argparse.Namespace) -> None:
    from tendon_wbc.recording.reader import Bag, folders_in
    from tendon_wbc.recording.repair import default_repair_path, repair
    from tendon_wbc.recording.summary import flaws

    bag = Bag(arguments.bag)
    out = arguments.out or default_repair_path(bag)
    found = repair(bag, out)
    lines = [f"Wrote {out}, with {found['messages']:,} messages."]
    lines += [f"In the original, {line}" for line in flaws(found)]
    inside = (folder for folder in folders_in(bag.path) if folder != bag.path)
    lines += [f"{folder} is a bag of its own, and was not copied." for folder in inside]
    report(arguments, found | {"out": str(out)}, "\n".join(lines))


def _topics(listed: list[dict[str, Any]]) -> list[str]:
    width = max((len(own["name"]) for own in listed), default=0)
    return [
        f"  {own['name']:{width}} {own['messages']:9,}  {own['type']}"
        + (f"  ({own['lost']:,} lost)" if own["lost"] else "")
        for own in listed
    ]


def _run(run: dict[str, Any] | None) -> list[str]:
    if run is None:
        return []
    chosen = [
        f"{name}={value}"
        for name, field in Settings.model_fields.items()
        if (value := run["settings"].get(name, field.default)) != field.default
    ]
    origin = ", ".join(
        f"{key} {value}" for key, value in run["origin"].items() if value is not None
    )
    return [f"robot: {run['robot']} ({origin})", f"settings: {' '.join(chosen) or 'the defaults'}"]


def _events(events: list[dict[str, Any]]) -> list[str]:
    if not events:
        return []
    counts = Counter(own["kind"] for own in events)
    notable = [own for own in events if own["kind"] not in ROUTINE]
    return [
        f"events: {', '.join(f'{count} {kind}' for kind, count in counts.items())}",
        *(f"  tick {own['tick']}: {own['kind']}: {own['detail']}" for own in notable[:LISTED]),
        *["  --json lists the rest"] * (len(notable) > LISTED),
    ]
