"""`tendon-train calibrate` and `tendon-train mapper ...`"""

import argparse
from typing import Any

from tendon_wbc.cli.program import add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new


def add_commands(commands: Any) -> None:
    summary = "Fit one unit's static calibration, for Mapping OFF, from excitation bags."
    parser = add_command(commands, "calibrate", summary, _calibrate)
    parser.add_argument("bags", nargs="+", type=user_path, metavar="BAG")
    parser.add_argument("--out", type=user_path, required=True, help="the new YAML file")

    group = commands.add_parser("mapper", help="Make mapper folders.")
    own = group.add_subparsers(required=True, metavar="COMMAND")
    parser = add_command(own, "fit", "Fit a mapper, for Mapping ON, from excitation bags.", _fit)
    parser.add_argument("bags", nargs="+", type=user_path, metavar="BAG")
    parser.add_argument("--out", type=user_path, required=True, help="the new mapper folder")
    parser.add_argument(
        "--steps", type=int, default=1500, help="training steps (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)


def _calibrate(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.transmission.calibrate import calibrate
    from tendon_wbc_training.transmission.log import read_bags

    require_new(arguments.out)
    log = read_bags(arguments.bags)
    fit = calibrate(log)
    fit.calibration.save(arguments.out)
    worst = int(fit.rmse.argmax())
    report(
        arguments,
        {
            "out": str(arguments.out),
            "samples": len(log),
            "rmse": dict(zip(log.robot.motors, fit.rmse.tolist(), strict=True)),
        },
        f"Wrote {arguments.out}, from {len(log)} ticks of {log.origin.kind} data.\n"
        f"Stretch and backlash leave the motors {fit.rmse.mean():.3f} rad RMS from this map; "
        f"most at {log.robot.motors[worst]}, {fit.rmse[worst]:.3f}.",
    )


def _fit(arguments: argparse.Namespace) -> None:
    from tendon_wbc_training.transmission.fit import fit_mapper

    if arguments.steps < 1 or arguments.seed < 0:
        raise InputError("--steps must be at least 1, and --seed at least 0")
    require_new(arguments.out)
    fit = fit_mapper(arguments.bags, arguments.out, arguments.steps, arguments.seed)
    errors = ", ".join(f"{name} {value:.4f}" for name, value in fit["torque_error_rad"].items())
    report(
        arguments,
        {"out": str(arguments.out), **fit},
        f"Wrote {arguments.out}. The command delay is {fit['delay_ms']:.1f} ms.\n"
        f"On held-out trajectories the forward model predicts joints to "
        f"{fit['heldout_rmse_rad']:.4f} rad RMS.\n"
        f"Torque error over kp in that model, rad RMS: {errors}.",
    )
