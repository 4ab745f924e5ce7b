"""The command `tendon commission`."""

import argparse
from contextlib import closing

from tendon_wbc.cli.options import add_only, require_range, settings_from
from tendon_wbc.cli.program import Subcommands, add_command, report, user_path
from tendon_wbc.errors import InputError
from tendon_wbc.files import require_new
from tendon_wbc.runtime.interrupt import HARDWARE_STOP_SIGNALS, stop_requests
from tendon_wbc.runtime.settings import Settings

MAX_LATE_TICKS = 15
STALL_S = 1.0
"""These limits on late readings and on a stalled process are looser than a run's.

That is safe, since the robot hangs and the current is low. A fault would cost half an hour of work.
"""
TORQUE_SHARE, MIN_TORQUE_SHARE, MAX_TORQUE_SHARE = 0.15, 0.01, 0.6


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "commission",
        "Find a new robot's signs, zeros and ratios, and write a provisional calibration.",
        _commission,
        example="tendon commission --driver droidup --driver-config droidup-rehearsal \\\n"
        "  --out work/provisional.yaml",
    )
    parser.add_argument(
        "--out", type=user_path, required=True, help="the calibration's new YAML file"
    )
    add_only(parser, Settings, "robot", "model", "driver", "driver_config")
    parser.add_argument(
        "--unit", type=int, default=1, help="your number for this robot (default: 1)"
    )
    parser.add_argument(
        "--torque-share",
        type=float,
        default=TORQUE_SHARE,
        help="the share of its drive's torque that a jog may use at first; if a motor "
        "stalls, you are offered a jog with twice as much (default: %(default)s)",
    )


def _commission(arguments: argparse.Namespace) -> None:
    from tendon_wbc.commissioning.jog import JogStalledError, MotorJog, jog_response
    from tendon_wbc.commissioning.manual import ManualCommissioning
    from tendon_wbc.commissioning.terminal import Terminal
    from tendon_wbc.robot.calibration import Calibration
    from tendon_wbc.robot.wiring import Wiring
    from tendon_wbc.safety.connection import HardwareConnection

    settings = settings_from(arguments, Settings)
    if not settings.hardware:
        raise InputError("give the robot's --driver; `tendon serve` stands in for one")
    require_range("--torque-share", arguments.torque_share, MIN_TORQUE_SHARE, MAX_TORQUE_SHARE)
    require_new(arguments.out)
    robot = settings.load_robot()
    # A missing MJCF and a coupling that cannot be jogged are refused before the operator's work.
    robot.mjcf()
    jog_response(robot)
    motor_kd = Calibration.nominal(robot).motor_gain(robot.kd)
    connection = HardwareConnection.open(
        settings.driver,
        settings.driver_config,
        robot,
        Wiring.identity(len(robot.joints)),
        MAX_LATE_TICKS,
        STALL_S,
        motor_kd,
    )
    with closing(connection), stop_requests(HARDWARE_STOP_SIGNALS) as interrupted:
        terminal = Terminal(interrupted)
        support = (
            "Support whatever would drop" if robot.is_fixed else "Hang the robot from its torso"
        )
        terminal.confirm(f"This makes the motors limp. {support}", "limp")
        manual_steps = ManualCommissioning(robot, connection, terminal)
        wiring = manual_steps.measure_wiring()
        torque_share, calibration = arguments.torque_share, None
        while calibration is None:
            manual_steps.ask_and_read(
                f"release: the motors will move next, with up to {torque_share:.0%} of their "
                "torque, and Enter stops them. Stand clear",
                [],
                "jog",
            )
            connection.wiring = wiring
            try:
                jog = MotorJog(robot, connection, terminal, torque_share)
                calibration = jog.calibrate(settings.unit)
            except JogStalledError as error:
                if torque_share >= MAX_TORQUE_SHARE:
                    raise
                terminal.say(f"{error}. Check it before you try again, or press Ctrl-C to give up.")
                manual_steps.motor_kd = motor_kd  # A limb that was raised must not drop.
                torque_share = min(2.0 * torque_share, MAX_TORQUE_SHARE)
    calibration.save(arguments.out)
    ratios = dict(zip(robot.motors, calibration.matrix.diagonal().tolist(), strict=True))
    report(
        arguments,
        {"out": str(arguments.out), "origin": connection.origin_kind, "ratios": ratios},
        f"Wrote {arguments.out}, with ratios from {min(ratios.values()):.2f} to "
        f"{max(ratios.values()):.2f}. It is provisional: excite the robot with it, and calibrate.",
    )
