"""The command `tendon rehearse`."""

import argparse

from tendon_wbc import shipped
from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import FAILED, Subcommands, add_command, report
from tendon_wbc.runtime.settings import NO_MOTION, Settings


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "rehearse",
        "Check in the simulator that a standing robot can play these clips.",
        _rehearse,
        example="tendon rehearse dance work/mine.npz --mapping on",
    )
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="a shipped motion or a clip file")
    add_only(parser, Settings, "robot", "model", "policy", "mapping")


def _rehearse(arguments: argparse.Namespace) -> int:
    from tendon_wbc.runtime.clip_rehearsal import rehearse
    from tendon_wbc.runtime.config import resolve

    settings = settings_from(arguments, Settings, motion=[NO_MOTION])
    paths = [shipped.MOTIONS.locate(name) for name in arguments.clips]
    # ON can be rehearsed for a robot that has no shipped mapper, so none is asked for here.
    config = resolve(settings.changed(mapping=None))
    mapping = settings.mapping or config.settings.mapping
    assert mapping
    failures = [rehearse(settings, path, mapping).failure for path in paths]
    clips = []
    lines = [f"Simulated {config.robot.name}, from standing, mapping {mapping}."]
    for name, failure in zip(arguments.clips, failures, strict=True):
        clips.append({"clip": name, "passed": failure is None, "failure": failure})
        lines.append(f"{name}: FAILS: {failure}" if failure else f"{name}: ends standing")
    passed = not any(failures)
    content = {"passed": passed, "mapping": mapping, "clips": clips, "simulated": True}
    report(arguments, content, "\n".join(lines))
    return 0 if passed else FAILED
