"""`tendon trials` and `tendon report`."""

import argparse
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc.runtime.settings import EXCITE_ONLY, Settings

if TYPE_CHECKING:
    from tendon_wbc.trials.plan import TrialPlan
    from tendon_wbc.trials.runner import Play


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "trials", "Compare mappings in randomised trials.", run_trials)
    add_trial_options(parser)

    parser = add_command(commands, "report", "Analyse a series of trials.", _report)
    parser.add_argument("folder", type=user_path, metavar="DIR", help="what `trials --out` wrote")
    parser.add_argument("--out", type=user_path, help="a new folder (default: report, in DIR)")
    parser.add_argument(
        "--difference",
        nargs="+",
        type=float,
        default=[5.0, 10.0, 20.0],
        metavar="POINTS",
        help="rises in completion to find the needed trials for (default: 5 10 20)",
    )


def add_trial_options(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument(
        "--arms", **several, help="off, on, feedback, rigid or NAME=MAPPER (default: off on)"
    )
    parser.add_argument(
        "--unit", **several, dest="units", type=int, help="one or more (default: 1)"
    )
    parser.add_argument(
        "--calibration", **several, dest="calibrations", help="one for each unit, in their order"
    )
    parser.add_argument(
        "--repeats",
        type=int,
        default=10,
        help="of each arm, for each unit and motion (default: 10)",
    )
    parser.add_argument("--out", type=user_path, help="a new folder for the plan and every trial")
    parser.add_argument("--resume", action="store_true", help="finish the series in --out")
    parser.add_argument("--no-bags", action="store_true", help="keep only each trial's results")
    add_options(parser, Settings, {*EXCITE_ONLY, "record", "mapping", "unit", "calibration"})


def planned(arguments: argparse.Namespace) -> "TrialPlan":
    """Written to `--out`, or checked against the one that is there."""
    from tendon_wbc.trials import runner
    from tendon_wbc.trials.plan import make_plan

    if arguments.resume and not arguments.out:
        raise InputError("--resume needs the --out of the series")
    if arguments.out and not arguments.resume:
        require_new(arguments.out)
    settings = settings_from(arguments, Settings, resume=False)
    plan = make_plan(
        settings.changed(rehearse=True),  # A series may be resumed with either value.
        arguments.arms or ["off", "on"],
        arguments.units or [1],
        arguments.calibrations or [],
        arguments.repeats,
        bags=bool(arguments.out) and not arguments.no_bags,
    )
    if settings.hardware and settings.rehearse:
        _rehearse(plan)
    if arguments.resume:
        runner.require_same(plan, arguments.out)
    elif arguments.out:
        runner.begin(plan, arguments.out)
    return plan


def _rehearse(plan: "TrialPlan") -> None:
    """Refuse a clip that falls under the best mapping. Trials are there to measure a worse one."""
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.rehearsal_gate import RehearsalGate

    for block in plan.blocks:
        config = resolve(next(iter(block.arms.values())).settings.changed(mapping=None))
        settings, reference = config.settings, config.reference
        assert reference
        assert settings.mapping
        gate = RehearsalGate(settings, reference)
        gate.require_passed(reference.playlist_paths, settings.mapping)


def run_trials(arguments: argparse.Namespace, play: "Play | None" = None) -> None:
    from tendon_wbc.runtime.hardware import require_simulation
    from tendon_wbc.trials import runner, wording
    from tendon_wbc.trials.results import read_pairings, summarise_arm

    require_simulation(settings_from(arguments, Settings), "a series with no operator")
    plan = planned(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.out or Path(scratch)
        try:
            runner.finish(plan, out, play or runner.in_plain_loop)
        except KeyboardInterrupt:
            if arguments.out:
                print("To go on, give the same command with --resume.", file=sys.stderr)
            raise
        pairings = read_pairings(plan, out)
    summary = {arm: summarise_arm(pairings, arm) for arm in plan.arms}
    report(arguments, summary, f"{wording.conditions(plan)}\n{text.arms(summary)}")


def _report(arguments: argparse.Namespace) -> None:
    from tendon_wbc.trials import wording
    from tendon_wbc.trials.analysis import analyse
    from tendon_wbc.trials.plan import read_plan
    from tendon_wbc.trials.report import PAGE_FILE, write_report
    from tendon_wbc.trials.results import read_pairings

    if not all(0.1 <= points <= 100.0 for points in arguments.difference):
        raise InputError("--difference is in percentage points, from 0.1 to 100")
    folder = arguments.folder
    plan = read_plan(folder)
    if not (pairings := read_pairings(plan, folder)):
        raise InputError(f"{folder}: has no whole pairing yet; `tendon trials --resume` goes on")
    analysis = analyse(plan, pairings, [points / 100.0 for points in arguments.difference])
    names = (folder / ("report" if k == 1 else f"report-{k}") for k in count(1))
    out = arguments.out or next(name for name in names if not name.exists())
    write_report(out, plan, pairings, analysis)
    parts = [wording.conditions(plan), wording.verdict(analysis)]
    parts += map(text.section, wording.sections(analysis))
    report(
        arguments, analysis | {"out": str(out)}, "\n\n".join([*parts, f"Wrote {out / PAGE_FILE}."])
    )
