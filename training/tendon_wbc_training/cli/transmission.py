"""`tendon-train calibrate` and `tendon-train mapper ...`"""

import argparse
from typing import TYPE_CHECKING, Any

from tendon_wbc.cli import text
from tendon_wbc.cli.program import add_command, report, require, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import created, require_new

if TYPE_CHECKING:
    from tendon_wbc_training.transmission.identification.summary import Survey
    from tendon_wbc_training.transmission.log import Log

FIT_STEPS, MAX_STEPS = 1500, 1_000_000


def add_commands(commands: Any) -> None:
    summary = "Fit one unit's static calibration, for Mapping OFF."
    parser = _with_logs(add_command(commands, "calibrate", summary, _calibrate))
    parser.add_argument("--out", type=user_path, required=True, help="the new YAML file")

    group = commands.add_parser("mapper", help="Identify a transmission, and fit mappers.")
    own = group.add_subparsers(required=True, metavar="COMMAND")
    summary = "Model a transmission from its recordings, and name their faults."
    parser = _with_logs(add_command(own, "identify", summary, _identify))
    parser.add_argument("--out", type=user_path, help="a new folder, for a report with plots")
    _with_training(parser, FIT_STEPS // 2)

    parser = _with_logs(add_command(own, "fit", "Fit a mapper, for Mapping ON.", _fit))
    parser.add_argument("--out", type=user_path, required=True, help="the new mapper folder")
    parser.add_argument(
        "--objective",
        choices=["rigid-equivalent", "paper"],
        default="rigid-equivalent",
        help="ours (the default), or the paper's, which is for simulation only",
    )
    _with_training(parser, FIT_STEPS)


def _with_logs(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument(
        "logs",
        nargs="+",
        type=user_path,
        metavar="BAG|CSV",
        help="of one unit; a folder stands for every bag in it",
    )
    group = parser.add_argument_group("what a CSV log does not say")
    group.add_argument("--robot", help="by default the shipped one with those joints")
    group.add_argument("--calibration", help="that was in use; by default the routing as drawn")
    group.add_argument("--policy", help="whose gains the motors had; by default the robot's own")
    group.add_argument("--origin", choices=["hardware", "simulation"], help="where it was logged")
    return parser


def _with_training(parser: argparse.ArgumentParser, steps: int) -> None:
    parser.add_argument(
        "--steps", type=int, default=steps, help="of training (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)


def _read(arguments: argparse.Namespace) -> "Log":
    from tendon_wbc_training.transmission.sources import Stated, read_log

    if arguments.out:
        require_new(arguments.out)
    stated = Stated(arguments.robot, arguments.calibration, arguments.policy, arguments.origin)
    return read_log(arguments.logs, stated)


def _read_for_training(arguments: argparse.Namespace, *modules: str) -> "Log":
    if not (1 <= arguments.steps <= MAX_STEPS and 0 <= arguments.seed < 2**32):
        raise InputError(f"--steps must be from 1 to {MAX_STEPS:,}, and --seed from 0 to 2³² − 1")
    require(*modules)
    log = _read(arguments)
    import torch

    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)  # These tensors are too small to share.
    return log


def _calibrate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.transmission.identification.calibrate import calibrate
    from tendon_wbc_training.transmission.identification.sensor_faults import find_faults, listed
    from tendon_wbc_training.transmission.log import MotorLog

    log = _read(arguments)
    motors, faults = MotorLog(log), find_faults(log)
    if grave := [fault for fault in faults if not fault.of_ratio]:
        raise InputError(f"no calibration was written: {listed(grave)}")
    fit = calibrate(motors)
    fit.calibration.save(arguments.out)
    worst, names = int(fit.rmse.argmax()), motors.robot.motors
    warnings = [f"Check that these are the motors' and not the encoders': {listed(faults)}."]
    content = {
        "out": str(arguments.out),
        "samples": len(log),
        "rmse": dict(zip(names, fit.rmse.tolist(), strict=True)),
        "warnings": warnings if faults else [],
    }
    lines = [
        f"Wrote {arguments.out}, from {len(log)} ticks, origin {motors.origin.kind}.",
        f"Stretch and backlash leave the motors {fit.rmse.mean():.3f} rad RMS from this map; "
        f"most at {names[worst]}, {fit.rmse[worst]:.3f}.",
    ]
    report(arguments, content, "\n".join(lines + log.notes + (warnings if faults else [])))


def _identify(arguments: argparse.Namespace) -> None:
    log = _read_for_training(arguments, "torch")
    from tendon_wbc_training.transmission.identification.report import write_page
    from tendon_wbc_training.transmission.identification.sensor_faults import find_faults
    from tendon_wbc_training.transmission.identification.summary import survey

    surveyed = survey(log, find_faults(log), arguments.steps)
    content = surveyed.content()
    if arguments.out:
        with created(arguments.out) as folder:
            folder.mkdir()
            write_page(folder, surveyed, content)
    _report(arguments, surveyed, content)


def _fit(arguments: argparse.Namespace) -> None:
    log = _read_for_training(arguments, "torch", "onnxscript")
    from tendon_wbc_training.transmission.mapper.fit import fit_mapper

    _report(arguments, *fit_mapper(log, arguments.out, arguments.objective, arguments.steps))


def _report(arguments: argparse.Namespace, surveyed: "Survey", content: dict[str, Any]) -> None:
    from tendon_wbc_training.transmission.identification.report import PAGE, paragraphs, sections

    lines = [*paragraphs(surveyed, content), *content.get("warnings", [])]
    if arguments.out:
        lines.append(f"Wrote {arguments.out}, with plots in its {PAGE}.")
        content = content | {"out": str(arguments.out)}
    report(
        arguments, content, "\n\n".join([*map(text.section, sections(content)), "\n".join(lines)])
    )
