"""The commands `tendon bag ...`."""

import argparse
from collections import Counter
from typing import Any

from tendon_wbc.cli.program import Subcommands, add_command, add_group, report, user_path
from tendon_wbc.cli.replay import add_replay_command
from tendon_wbc.runtime.settings import Settings

ROUTINE_EVENTS = {"play", "finish", "mode", "switch", "excite", "excited", "checked", "shutdown"}
"""The kinds of event that are counted, and not listed."""
MAX_LISTED_EVENTS = 20


def add_commands(commands: Subcommands) -> None:
    subcommands = add_group(
        commands,
        "bag",
        "Inspect, export, repair or replay a recording.",
        example="tendon bag info bags/first",
    )
    info_parser = add_command(
        subcommands,
        "info",
        "Say what a bag holds, and what it lacks.",
        _info,
        example="tendon bag info bags/first",
    )
    repair_parser = add_command(
        subcommands,
        "repair",
        "Copy a bag's readable messages into a new, indexed bag that other tools can open.",
        _repair,
        example="tendon bag repair bags/crashed --out bags/recovered",
    )
    repair_parser.add_argument(
        "--out", type=user_path, help="the copy's new folder (default: BAG-repaired)"
    )
    export_parser = add_command(
        subcommands,
        "export",
        "Write a bag's joints, targets, motors and events as the named columns of a CSV file.",
        _export,
        example="tendon bag export bags/first --out first.csv",
    )
    export_parser.add_argument("--out", type=user_path, required=True, help="the new CSV file")
    replay_parser = add_replay_command(subcommands)
    for parser in (info_parser, repair_parser, export_parser, replay_parser):
        parser.add_argument(
            "bag", type=user_path, metavar="BAG", help="a rosbag2 folder, or its file"
        )


def _info(arguments: argparse.Namespace) -> None:
    from tendon_wbc.recording.reader import Bag
    from tendon_wbc.recording.summary import BagSummary, flaws

    summary = BagSummary(Bag(arguments.bag)).content()
    lines = [
        _size_line(summary),
        *_topic_lines(summary["topics"]),
        f"lost: {'not counted' if summary['lost'] is None else summary['lost']}",
        *flaws(summary),
        *(f"before its repair, {line}" for line in summary["repaired"]),
        *_run_lines(summary["run"]),
        *_event_lines(summary["events"]),
    ]
    if not summary["whole"] and summary["messages"]:
        who_needs = "Every command needs" if summary["damage"] else "Other tools may need"
        lines.append(f"{who_needs} the copy that `tendon bag repair` makes.")
    elif summary["whole"] and summary["missing"]:
        lines.append(
            "The bag is complete but has no index. If another tool needs one to jump to a time, "
            "`tendon bag repair` makes an indexed copy."
        )
    report(arguments, summary, "\n".join(lines))


def _repair(arguments: argparse.Namespace) -> None:
    from tendon_wbc.recording.reader import Bag, folders_in
    from tendon_wbc.recording.repair import default_repair_path, repair
    from tendon_wbc.recording.summary import flaws

    bag = Bag(arguments.bag)
    out = arguments.out or default_repair_path(bag)
    summary = repair(bag, out)
    lines = [f"Wrote {out}, with {summary['messages']:,} messages."]
    lines += [f"In the original, {line}" for line in flaws(summary)]
    nested_bags = [folder for folder in folders_in(bag.path) if folder != bag.path]
    lines += [f"{folder} is a bag of its own, and was not copied." for folder in nested_bags]
    report(arguments, summary | {"out": str(out)}, "\n".join(lines))


def _export(arguments: argparse.Namespace) -> None:
    from tendon_wbc.recording.reader import Bag
    from tendon_wbc.replay.export import export_csv

    rows, headings = export_csv(Bag(arguments.bag), arguments.out)
    content = {"out": str(arguments.out), "rows": rows, "columns": headings}
    message = f"Wrote {arguments.out}, with {rows:,} ticks in {len(headings)} columns."
    report(arguments, content, message)


def _size_line(summary: dict[str, Any]) -> str:
    file_count = len(summary["files"])
    return (
        f"{summary['path']}: {summary['messages']:,} messages over {summary['duration_s']:.2f} s, "
        f"{summary['bytes'] / 1e6:.2f} MB in {file_count} {'files' if file_count > 1 else 'file'}"
    )


def _topic_lines(topics: list[dict[str, Any]]) -> list[str]:
    width = max((len(topic["name"]) for topic in topics), default=0)
    lines = []
    for topic in topics:
        line = f"  {topic['name']:{width}} {topic['messages']:9,}  {topic['type']}"
        if topic["lost"]:
            line += f"  ({topic['lost']:,} lost)"
        lines.append(line)
    return lines


def _run_lines(run: dict[str, Any] | None) -> list[str]:
    """Return the lines that name the run's robot, and its settings that are not the defaults."""
    if run is None:
        return []
    changed = []
    for name, field in Settings.model_fields.items():
        value = run["settings"].get(name, field.default)
        if value != field.default:
            changed.append(f"{name}={value}")
    origin = ", ".join(
        f"{key} {value}" for key, value in run["origin"].items() if value is not None
    )
    return [f"robot: {run['robot']} ({origin})", f"settings: {' '.join(changed) or 'the defaults'}"]


def _event_lines(events: list[dict[str, Any]]) -> list[str]:
    """Return a line that counts the events by kind, and one for each that is not routine."""
    if not events:
        return []
    counts = Counter(event["kind"] for event in events)
    notable = [event for event in events if event["kind"] not in ROUTINE_EVENTS]
    lines = [f"events: {', '.join(f'{count} {kind}' for kind, count in counts.items())}"]
    for event in notable[:MAX_LISTED_EVENTS]:
        lines.append(f"  tick {event['tick']}: {event['kind']}: {event['detail']}")
    if len(notable) > MAX_LISTED_EVENTS:
        lines.append("  --json lists the rest")
    return lines
