"""`tendon-train reproduce`"""

import argparse
import sys
from dataclasses import asdict
from typing import Any

from tendon_wbc import page
from tendon_wbc.cli import text
from tendon_wbc.cli.program import add_command, report, require, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_replace, require_new
from tendon_wbc_training.cli.transmission import FIT_STEPS, MAX_STEPS

PAGE, PLOT, OPTIONS = "study.html", "severity.svg", "options.txt"
MAX_PAIRS = 10_000


def add_commands(commands: Any) -> None:
    summary = "Run the whole study of the mapper, and print the paper's claims beside it."
    parser = add_command(commands, "reproduce", summary, _reproduce)
    parser.add_argument(
        "--out", type=user_path, required=True, help="a new folder, or one to finish"
    )
    parser.add_argument("--pairs", type=int, default=250, help="for each unit (default: 250)")
    parser.add_argument(
        "--steps", type=int, default=FIT_STEPS, help="of each fit (default: %(default)s)"
    )
    parser.add_argument("--g1-policy", type=user_path, help="an imported policy, to try the G1 too")
    parser.add_argument("--g1-model", type=user_path, help="the G1's MJCF")
    parser.add_argument("--dry-run", action="store_true", help="only list the commands")


def _reproduce(arguments: argparse.Namespace) -> None:
    import shlex

    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.controller import Controller
    from tendon_wbc.runtime.settings import Settings
    from tendon_wbc_training.study.design import G1Policy, StudyDesign
    from tendon_wbc_training.study.findings import StudyResults
    from tendon_wbc_training.study.run import CORES, minutes_left, run

    out, policy, mjcf = arguments.out, arguments.g1_policy, arguments.g1_model
    if not (1 <= arguments.pairs <= MAX_PAIRS and 1 <= arguments.steps <= MAX_STEPS):
        raise InputError(f"--pairs must be from 1 to {MAX_PAIRS:,}, and --steps to {MAX_STEPS:,}")
    if bool(policy) != bool(mjcf):
        raise InputError("give --g1-policy and --g1-model together")
    if not arguments.dry_run:
        require("torch", "onnxscript")
    if policy:
        Controller.build(resolve(Settings(robot="g1", model=str(mjcf), policy=str(policy))))
    options = f"--pairs {arguments.pairs} --steps {arguments.steps}"
    options += f" --g1-policy {policy} --g1-model {mjcf}" if policy else ""
    if not (out / OPTIONS).is_file():
        require_new(out)
    elif (before := (out / OPTIONS).read_text("utf-8")) != options:
        raise InputError(f"{out}: was begun with {before}; give the same, or another --out")

    design = StudyDesign(out, arguments.pairs, arguments.steps, policy and G1Policy(policy, mjcf))
    minutes = minutes_left(design)
    estimate = (
        f"This takes about {minutes:.0f} min on these {CORES} cores. It can be stopped and rerun."
    )
    if arguments.dry_run:
        commands = [shlex.join(step.argv) for stage in design.stages for step in stage]
        report(
            arguments, {"minutes": minutes, "commands": commands}, "\n".join([*commands, estimate])
        )
        return
    print(estimate, file=sys.stderr, flush=True)
    out.mkdir(parents=True, exist_ok=True)
    with atomic_replace(out / OPTIONS) as scratch:
        scratch.write_text(options, "utf-8")
    run(design)

    findings = StudyResults(out)
    sections = findings.sections()
    with atomic_replace(out / PLOT) as scratch:
        findings.write_severity_plot(scratch)
    plot = {"The arms across plant severity.": (out / PLOT).read_bytes()}
    with atomic_replace(out / PAGE) as scratch:
        scratch.write_text(page.render("The study", ["All is simulated."], sections, plot), "utf-8")
    content = {"simulated": True, "out": str(out), "tables": list(map(asdict, sections))}
    closing = f"All is simulated. Wrote {out / PAGE}."
    report(arguments, content, "\n\n".join([*map(text.section, sections), closing]))
