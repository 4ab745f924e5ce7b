"""The commands `tendon-train calibrate` and `tendon-train mapper ...`."""

import argparse
from typing import TYPE_CHECKING, Any

from tendon_wbc.cli import text
from tendon_wbc.cli.options import require_range
from tendon_wbc.cli.program import (
    Subcommands,
    add_command,
    add_group,
    report,
    require_modules,
    user_path,
)
from tendon_wbc.errors import InputError
from tendon_wbc.files import atomic_create, require_new
from tendon_wbc_training.cli import mapper_export

if TYPE_CHECKING:
    from tendon_wbc_training.transmission.data.log import TransmissionLog
    from tendon_wbc_training.transmission.identification.summary import TransmissionSummary

FIT_STEPS = 1000
IDENTIFY_STEPS = 300
MAX_STEPS = 1_000_000


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "calibrate",
        "Fit one unit's static calibration, for Mapping OFF.",
        _calibrate,
        example="tendon-train calibrate bags/unit1 --out work/unit1.yaml",
    )
    _add_log_options(parser)
    parser.add_argument(
        "--out", type=user_path, required=True, help="the calibration's new YAML file"
    )
    _add_mapper_commands(commands)


def _add_mapper_commands(commands: Subcommands) -> None:
    subcommands = add_group(
        commands,
        "mapper",
        "Identify a transmission, and fit mappers.",
        example="tendon-train mapper fit bags/unit1 --out work/mapper",
    )
    parser = add_command(
        subcommands,
        "identify",
        "Model a transmission from its recordings, and name their faults.",
        _identify,
        example="tendon-train mapper identify bags/unit1 --out work/survey",
    )
    _add_log_options(parser)
    parser.add_argument("--out", type=user_path, help="a new folder, for a report with plots")
    _add_training_options(parser, IDENTIFY_STEPS)

    parser = add_command(
        subcommands,
        "fit",
        "Fit a mapper, for Mapping ON.",
        _fit,
        example="tendon-train mapper fit bags/unit1 --out work/mapper",
    )
    _add_log_options(parser)
    parser.add_argument("--out", type=user_path, required=True, help="the new mapper folder")
    parser.add_argument(
        "--objective",
        choices=["rigid-equivalent", "paper"],
        default="rigid-equivalent",
        help="what the mapper learns: to make the joints move as a rigid robot's would (the "
        "default), or the paper's objective, which is for simulation only",
    )
    _add_training_options(parser, FIT_STEPS)

    parser = add_command(
        subcommands,
        "adapt",
        "Copy a mapper, giving it another unit's calibration. Nothing is trained.",
        _adapt,
        example="tendon-train mapper adapt --calibration work/unit2.yaml --out work/mapper2",
    )
    parser.add_argument("--calibration", required=True, help="the calibration of the new unit")
    parser.add_argument("--mapper", help="the mapper to adapt (default: the robot's)")
    parser.add_argument(
        "--robot", default="x3", help="a shipped robot or a robot's YAML (default: x3)"
    )
    parser.add_argument("--out", type=user_path, required=True, help="the new mapper folder")
    mapper_export.add_commands(subcommands)


def _add_log_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="+",
        type=user_path,
        metavar="BAG|CSV",
        help="the recordings of one unit; a folder stands for every bag in it",
    )
    group = parser.add_argument_group("what a CSV log does not say")
    group.add_argument("--robot", help="the robot (default: the shipped one with those joints)")
    group.add_argument(
        "--calibration", help="the calibration in use (default: the designed cable routing)"
    )
    group.add_argument(
        "--policy", help="the policy whose gains the motors had (default: the robot's gains)"
    )
    group.add_argument(
        "--origin",
        choices=["hardware", "simulation"],
        help="whether a real or a simulated robot was logged",
    )


def _add_training_options(parser: argparse.ArgumentParser, steps: int) -> None:
    parser.add_argument(
        "--steps",
        type=int,
        default=steps,
        help="the number of training steps (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the training (default: 0)")


def _read_log(arguments: argparse.Namespace) -> "TransmissionLog":
    from tendon_wbc_training.transmission.data.sources import CsvOptions, read_log
    from tendon_wbc_training.transmission.identification.gearing import with_measured_ratios

    if arguments.out:
        require_new(arguments.out)
    options = CsvOptions(arguments.robot, arguments.calibration, arguments.policy, arguments.origin)
    return with_measured_ratios(read_log(arguments.logs, options))


def _prepare_training(arguments: argparse.Namespace, *modules: str) -> "TransmissionLog":
    """Check the options and the installed modules, read the log, and seed torch."""
    require_range("--steps", arguments.steps, 1, MAX_STEPS)
    require_range("--seed", arguments.seed, 0, 2**32 - 1)
    require_modules(*modules)
    log = _read_log(arguments)
    import torch

    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)  # These tensors are too small to gain from more.
    return log


def _calibrate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.transmission.data.motor_log import MotorLog
    from tendon_wbc_training.transmission.identification.calibrate import calibrate
    from tendon_wbc_training.transmission.identification.sensor_faults import (
        describe_faults,
        find_faults,
    )

    log = _read_log(arguments)
    motor_log = MotorLog(log)
    faults = find_faults(log)
    if fatal := [fault for fault in faults if not fault.may_be_calibration]:
        raise InputError(f"no calibration was written: {describe_faults(fatal)}")
    fit = calibrate(motor_log)
    fit.calibration.save(arguments.out)
    warnings = []
    if faults:
        warnings.append(
            "The calibration now includes these mismatches, so check that they come from the "
            "motors and not from faulty encoders: "
            f"{describe_faults(faults)}."
        )
    motors, worst = motor_log.robot.motors, int(fit.rmse.argmax())
    content = {
        "out": str(arguments.out),
        "samples": len(log),
        "rmse": dict(zip(motors, fit.rmse.tolist(), strict=True)),
        "warnings": warnings,
        "notes": log.notes,
    }
    lines = [
        f"Wrote {arguments.out}, from {len(log)} ticks, origin {motor_log.origin.kind}.",
        f"Stretch and backlash leave the motors {fit.rmse.mean():.3f} rad RMS from this map. "
        f"The furthest is {motors[worst]}, at {fit.rmse[worst]:.3f} rad.",
    ]
    report(arguments, content, "\n".join(lines + log.notes + warnings))


def _identify(arguments: argparse.Namespace) -> None:
    log = _prepare_training(arguments, "torch")
    from tendon_wbc_training.transmission.identification.report import PAGE, write_page
    from tendon_wbc_training.transmission.identification.sensor_faults import find_faults
    from tendon_wbc_training.transmission.identification.summary import summarise

    summary = summarise(log, find_faults(log), arguments.steps)
    content = summary.content()
    if arguments.out:
        with atomic_create(arguments.out) as folder:
            folder.mkdir()
            write_page(folder / PAGE, summary, content)
    _print_report(arguments, summary, content)


def _fit(arguments: argparse.Namespace) -> None:
    log = _prepare_training(arguments, "torch", "onnxscript")
    from tendon_wbc_training.transmission.mapper.fit import fit_mapper

    summary, content = fit_mapper(log, arguments.out, arguments.objective, arguments.steps)
    _print_report(arguments, summary, content)


def _adapt(arguments: argparse.Namespace) -> None:
    require_modules("torch")
    from tendon_wbc import shipped
    from tendon_wbc.robot.calibration import Calibration
    from tendon_wbc.runtime.networks import find_mapper
    from tendon_wbc.runtime.settings import MapperSettings
    from tendon_wbc_training.transmission.mapper.adapt import adapt_mapper

    settings = MapperSettings(robot=arguments.robot, mapper=arguments.mapper)
    robot = settings.load_robot()
    calibration = Calibration.load(shipped.CALIBRATIONS.locate(arguments.calibration), robot)
    adapt_mapper(find_mapper(settings, robot).path, calibration, arguments.out)
    message = (
        f"Wrote {arguments.out}. Its network has not been checked on this unit, so compare it with "
        f"`feedback` {'at low speed' if robot.is_fixed else 'on the gantry'} first."
    )
    report(arguments, {"out": str(arguments.out)}, message)


def _print_report(
    arguments: argparse.Namespace, summary: "TransmissionSummary", content: dict[str, Any]
) -> None:
    from tendon_wbc_training.transmission.identification.report import PAGE, notes, sections
    from tendon_wbc_training.transmission.identification.verdict import conclude

    # In a terminal the last lines are those in view, so the verdict comes after the tables.
    parts = [text.section(section) for section in sections(content)]
    parts += map(str, [*notes(summary, content), *conclude(summary, content)])
    if arguments.out:
        parts.append(f"Wrote {arguments.out}, with plots in its {PAGE}.")
        content = content | {"out": str(arguments.out)}
    report(arguments, content, "\n\n".join(parts))
