"""The command `tendon doctor`."""

import argparse
from dataclasses import asdict

from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import FAILED, Subcommands, add_command, report
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.interrupt import HARDWARE_STOP_SIGNALS, stop_requests
from tendon_wbc.runtime.settings import Settings


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "doctor",
        "Check the installation, the files and the connection to the robot, with the motors off.",
        _doctor,
        example="tendon doctor --driver droidup --driver-config droidup-rehearsal \\\n"
        "  --calibration work/provisional.yaml",
    )
    parser.add_argument(
        "--drift",
        action="store_true",
        help="also move the joints, once you confirm it, to find out whether the calibration and "
        "the mapper still fit the cables",
    )
    add_only(parser, Settings, "robot", "model", "driver", "driver_config")
    add_only(parser, Settings, "calibration", "policy", "mapper", "backend")


def _doctor(arguments: argparse.Namespace) -> int:
    from tendon_wbc.commissioning.doctor import run_checks
    from tendon_wbc.commissioning.terminal import Terminal

    settings = settings_from(arguments, Settings)
    if arguments.drift and not settings.hardware:
        raise InputError("--drift needs the robot's --driver")
    with stop_requests(HARDWARE_STOP_SIGNALS) as interrupted:
        terminal = Terminal(interrupted) if arguments.drift else None
        findings = list(run_checks(settings, terminal))
    healthy = all(finding.status != "failed" for finding in findings)
    lines = [f"{finding.status:8}{finding.check}: {finding.detail}" for finding in findings]
    report(arguments, {"ok": healthy, "checks": list(map(asdict, findings))}, "\n".join(lines))
    return 0 if healthy else FAILED
