"""The command `tendon trials`. `trials.launch.py` shares its options and its handler."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import RESUME_HINT, Subcommands, add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc.runtime.settings import EXCITE_ONLY, Settings

if TYPE_CHECKING:
    from tendon_wbc.trials.plan import TrialPlan
    from tendon_wbc.trials.runner import TrialPlayer


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "trials",
        "Compare mappings in randomised trials.",
        run_trials,
        example="tendon trials --motion walk squat --arms off on rigid --out work/trials",
    )
    add_trial_options(parser)


def add_trial_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arms",
        nargs="+",
        action="extend",
        metavar="CONDITION",
        help="the conditions to compare: the mappings off, on and feedback, rigid for a robot "
        "without cables, or NAME=MAPPER for Mapping ON with that mapper (default: off on)",
    )
    parser.add_argument(
        "--unit",
        nargs="+",
        action="extend",
        dest="units",
        type=int,
        help="the numbers of the simulated robots, whose cables differ (default: 1)",
    )
    parser.add_argument(
        "--calibration",
        nargs="+",
        action="extend",
        dest="calibrations",
        help="a calibration for each unit, in the order of the units",
    )
    parser.add_argument(
        "--repeats",
        type=int,
        default=10,
        help="the number of trials of each condition, for each unit and motion (default: 10)",
    )
    parser.add_argument(
        "--test",
        choices=["completion", "joint-error"],
        help="what the declared test compares (default: completion, or joint-error for a fixed "
        "base)",
    )
    parser.add_argument("--out", type=user_path, help="a new folder for the plan and every trial")
    parser.add_argument("--resume", action="store_true", help="finish the series in --out")
    parser.add_argument("--no-bags", action="store_true", help="keep only each trial's results")
    add_options(
        parser, Settings, without={*EXCITE_ONLY, "record", "mapping", "unit", "calibration"}
    )


def prepare_plan(arguments: argparse.Namespace) -> "TrialPlan":
    """Return the plan that the options describe, and write it to `--out` if that is given.

    With `--resume` it is instead checked against the plan that is there.
    """
    from tendon_wbc.trials import runner
    from tendon_wbc.trials.plan import make_plan

    if arguments.resume and not arguments.out:
        raise InputError("--resume needs the --out of the series")
    if arguments.out and not arguments.resume:
        require_new(arguments.out)
    settings = settings_from(arguments, Settings, resume=False)
    plan = make_plan(
        # The plan always stores `rehearse` as true, so that a series may resume with it changed.
        settings.changed(rehearse=True),
        arguments.arms or ["off", "on"],
        arguments.units or [1],
        arguments.calibrations or [],
        arguments.repeats,
        bags=bool(arguments.out) and not arguments.no_bags,
        tested=arguments.test,
    )
    if settings.hardware and settings.rehearse:
        _rehearse_clips(plan)
    if arguments.resume:
        runner.require_same_plan(plan, arguments.out)
    elif arguments.out:
        runner.create_series(plan, arguments.out)
    return plan


def _rehearse_clips(plan: "TrialPlan") -> None:
    """Refuse a clip in which the simulated robot falls even with the default, best mapping.

    The other mappings are not rehearsed, since their falls are what the trials measure.
    """
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.runtime.rehearsal_gate import RehearsalGate

    for block in plan.blocks:
        first_condition = next(iter(block.arms.values()))
        config = resolve(first_condition.settings.changed(mapping=None))
        settings, reference = config.settings, config.reference
        assert reference
        assert settings.mapping
        gate = RehearsalGate(settings, reference)
        gate.require_passed(reference.playlist_paths, settings.mapping)


def run_trials(arguments: argparse.Namespace, play: "TrialPlayer | None" = None) -> None:
    """Run a simulated series, and print its summary. By default the plain loop plays it."""
    from tendon_wbc.runtime.hardware import require_simulation
    from tendon_wbc.trials import runner, wording
    from tendon_wbc.trials.results import read_pairings, summarise_condition

    require_simulation(settings_from(arguments, Settings), "a series with no operator")
    plan = prepare_plan(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        out = arguments.out or Path(scratch)
        try:
            runner.run_remaining_trials(plan, out, play or runner.play_in_plain_loop)
        except KeyboardInterrupt:
            if arguments.out:
                print(RESUME_HINT, file=sys.stderr)
            raise
        pairings = read_pairings(plan, out)
    summary = {name: summarise_condition(pairings, name) for name in plan.arms}
    table = text.condition_table(summary, has_torso=not plan.fixed_base)
    report(arguments, summary, f"{wording.setup(plan)}\n{table}")
