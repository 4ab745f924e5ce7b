"""The command `tendon robot init`."""

import argparse
import shlex
from functools import reduce
from operator import getitem

from tendon_wbc import shipped
from tendon_wbc.cli.program import Subcommands, add_command, add_group, report, user_path
from tendon_wbc.errors import InputError

EXAMPLE = "tendon robot init vendor/robot.urdf --out work/my_robot.yaml"


def add_commands(commands: Subcommands) -> None:
    group = add_group(commands, "robot", "Describe your own robot.", example=EXAMPLE)
    parser = add_command(
        group,
        "init",
        "Write a robot's description from its MJCF or URDF, and mark what was guessed.",
        _init,
        example=EXAMPLE,
    )
    parser.add_argument("model", type=user_path, metavar="MJCF|URDF", help="the robot's model")
    parser.add_argument(
        "--out",
        type=user_path,
        required=True,
        metavar="YAML",
        help="a new file; a model that needs converting is written beside it",
    )
    parser.add_argument(
        "--base",
        choices=["fixed", "floating"],
        help="whether the robot is bolted down (default: floating if it has a free joint, or is "
        "a URDF with legs and no link named world)",
    )
    parser.add_argument(
        "--name",
        help="the robot's name (default: that of --out, after my_ if a shipped robot has it)",
    )
    parser.add_argument(
        "--leave-out",
        nargs="+",
        default=[],
        metavar="JOINT",
        help="joints to fix in place, by name or by a pattern such as '*finger*'",
    )


def _init(arguments: argparse.Namespace) -> None:
    from tendon_wbc.drafting.draft import write_draft

    out = arguments.out
    if out.suffix not in (".yaml", ".yml"):
        raise InputError(f"--out {out}: must end in .yaml")
    # A robot with a shipped robot's name would be given that one's policy and mapper.
    is_shipped = out.stem in shipped.ROBOTS.entries()
    draft = write_draft(
        arguments.model,
        out,
        name=arguments.name or (f"my_{out.stem}" if is_shipped else out.stem),
        base=arguments.base,
        leave_out=arguments.leave_out,
    )
    content, findings = draft.content, draft.findings
    base = content.get("base", "floating")
    result = {
        "out": str(out),
        "written_model": draft.written_model and str(draft.written_model),
        "name": content["name"],
        "base": base,
        "joints": list(content["joints"]),
        "guesses": [
            {"key": list(key), "value": reduce(getitem, key, content), "how": how}
            for key, how in findings.guesses.items()
        ],
        "notes": findings.notes,
    }
    written = f"{out} and {draft.written_model}" if draft.written_model else out
    lines = [
        f"Wrote {written}: {len(content['joints'])} joints on a {base} base.",
        "Guessed, and marked in the file:",
        *(f"  {line}" for line in findings.summary()),
        *(f"Note: {note}." for note in findings.notes),
        f"To try it in simulation: tendon excite --robot {shlex.quote(str(out))} --record bags/1",
    ]
    report(arguments, result, "\n".join(lines))
