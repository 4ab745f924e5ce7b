"""The command `tendon-train reproduce`."""

import argparse
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tendon_wbc import page
from tendon_wbc.cli import text
from tendon_wbc.cli.options import require_range
from tendon_wbc.cli.program import Subcommands, add_command, report, require_modules, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace, require_new
from tendon_wbc_training.cli.transmission import FIT_STEPS, MAX_STEPS

if TYPE_CHECKING:
    from tendon_wbc_training.study.design import G1Policy

PAGE_FILE = "study.html"
PLOT_FILE = "severity.svg"
OPTIONS_FILE = "options.txt"
MAX_PAIRS = 10_000
SIMULATED = "All results are simulated."


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "reproduce",
        "Run the whole study of the mapper, and print the paper's claims beside it.",
        _reproduce,
        example="tendon-train reproduce --pairs 50 --out work/study",
    )
    parser.add_argument(
        "--out", type=user_path, required=True, help="a new folder, or that of a study to finish"
    )
    parser.add_argument(
        "--pairs",
        type=int,
        default=250,
        help="the number of paired trials for each unit in the main series (default: 250)",
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=FIT_STEPS,
        help="the number of training steps for each mapper (default: %(default)s)",
    )
    parser.add_argument(
        "--library",
        type=user_path,
        help="a library of captured clips, on which to test the claim of general tracking",
    )
    parser.add_argument("--g1-policy", type=user_path, help="an imported policy, to try the G1 too")
    parser.add_argument("--g1-model", type=user_path, help="the G1's MJCF, which --g1-policy needs")
    parser.add_argument("--dry-run", action="store_true", help="only list the study's commands")


def _reproduce(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.motions.library.manifest import read_manifest
    from tendon_wbc_training.study.design import StudyDesign
    from tendon_wbc_training.study.run import CORES, minutes_left, run_study

    require_range("--pairs", arguments.pairs, 1, MAX_PAIRS)
    require_range("--steps", arguments.steps, 1, MAX_STEPS)
    if not arguments.dry_run:
        require_modules("torch", "onnxscript")
    out, g1 = arguments.out, _checked_g1_policy(arguments)
    options = f"--pairs {arguments.pairs} --steps {arguments.steps}"
    if g1:
        options += f" --g1-policy {g1.policy} --g1-model {g1.model}"
    if arguments.library:
        read_manifest(arguments.library)  # A wrong folder is refused now, and not in an hour.
        options += f" --library {arguments.library}"
    _require_new_or_resumable(out, options)

    design = StudyDesign(out, arguments.pairs, arguments.steps, g1, arguments.library)
    minutes = minutes_left(design)
    estimate = (
        f"This takes about {minutes:.0f} min on these {CORES} cores. It can be stopped and rerun."
    )
    if arguments.dry_run:
        commands = [shlex.join(step.argv) for stage in design.stages for step in stage]
        content = {"minutes": minutes, "commands": commands}
        report(arguments, content, "\n".join([*commands, estimate]))
        return
    print(estimate, file=sys.stderr, flush=True)
    out.mkdir(parents=True, exist_ok=True)
    with atomic_replace(out / OPTIONS_FILE) as scratch:
        scratch.write_text(options, "utf-8")
    run_study(design)
    _report_results(arguments, out)


def _checked_g1_policy(arguments: argparse.Namespace) -> "G1Policy | None":
    """Return the G1's policy if one is given, after loading it to refuse one that does not fit."""
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.controller import Controller
    from tendon_wbc.runtime.settings import Settings
    from tendon_wbc_training.study.design import G1Policy

    policy, mjcf = arguments.g1_policy, arguments.g1_model
    if policy is None and mjcf is None:
        return None
    if mjcf is None:
        raise InputError("--g1-policy needs --g1-model, the G1's MJCF")
    if policy is None:
        raise InputError("--g1-model needs --g1-policy, an imported policy")
    Controller.build(resolve(Settings(robot="g1", model=str(mjcf), policy=str(policy))))
    return G1Policy(policy, mjcf)


def _require_new_or_resumable(out: Path, options: str) -> None:
    """Refuse a folder that exists, unless it holds a study with the same options."""
    if not (out / OPTIONS_FILE).is_file():
        require_new(out)
        return
    stored_options = (out / OPTIONS_FILE).read_text("utf-8")
    if stored_options != options:
        raise InputError(f"{out}: was begun with {stored_options}; give the same, or another --out")


def _report_results(arguments: argparse.Namespace, out: Path) -> None:
    """Write the page and the plot of a finished study, and print its tables."""
    from tendon_wbc_training.study.findings import StudyResults

    results = StudyResults(out)
    sections = results.sections()
    with atomic_replace(out / PLOT_FILE) as scratch:
        results.write_severity_plot(scratch)
    caption = "Each condition, from the mildest cables to the most worn."
    plot = page.Plot("Worn cables", caption, (out / PLOT_FILE).read_bytes())
    with atomic_replace(out / PAGE_FILE) as scratch:
        scratch.write_text(page.render("The study", [SIMULATED, *sections, plot]), "utf-8")
    content = {"simulated": True, "out": str(out), "tables": list(map(asdict, sections))}
    last_line = f"{SIMULATED} Wrote {out / PAGE_FILE}."
    report(arguments, content, "\n\n".join([*map(text.section, sections), last_line]))
