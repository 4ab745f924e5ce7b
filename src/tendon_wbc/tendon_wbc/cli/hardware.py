"""`tendon commission`, `tendon doctor` and `tendon serve`."""

import argparse
import sys
import time
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any, get_args

from tendon_wbc.cli.options import add_only, settings_from
from tendon_wbc.cli.program import FAILED, add_command, report, user_path
from tendon_wbc.errors import InputError, RefusedError
from tendon_wbc.runtime.interrupt import STOP_SIGNALS, SUSPEND_AND_QUIT, stop_requests
from tendon_wbc.runtime.settings import Settings

SERVER_ENTRY_POINTS = "tendon_wbc.servers"
COMMISSIONING_PATIENCE = 15
"""Ticks. The robot hangs and the current is low, and half an hour of work is at stake."""
COMMISSIONING_STALL_S = 1.0
HARDWARE_SIGNALS = (*STOP_SIGNALS, *SUSPEND_AND_QUIT)


def add_commands(commands: Any) -> None:
    summary = "Find a new robot's signs, zeros and ratios, and write a provisional calibration."
    parser = add_command(commands, "commission", summary, _commission)
    parser.add_argument("--out", type=user_path, required=True, help="the new YAML file")
    add_only(parser, Settings, "robot", "model", "driver", "driver_config")
    parser.add_argument(
        "--unit", type=int, default=1, help="your number for this robot (default: 1)"
    )

    summary = "Check the installation, the files and the link, with the motors off."
    parser = add_command(commands, "doctor", summary, _doctor)
    parser.add_argument(
        "--drift", action="store_true", help="then ask to move the joints, and find what is stale"
    )
    add_only(
        parser,
        Settings,
        "robot",
        "model",
        "driver",
        "driver_config",
        "calibration",
        "policy",
        "mapper",
        "backend",
    )

    summary = "Serve the simulated robot over a hardware protocol, on this machine only."
    parser = add_command(commands, "serve", summary, _serve)
    parser.add_argument("protocol", choices=["droidup", "topics"])
    parser.add_argument("--port", type=int, default=50051, help="of droidup's legs; 0 is any")
    parser.add_argument("--namespace", default="/hardware", help="of topics (default: %(default)s)")
    parser.add_argument("--scramble", type=int, metavar="SEED", help="random signs and zeros")
    parser.add_argument("--fault", help="a mistake for the checks to catch, such as reversed")
    parser.add_argument("--lockstep", action="store_true", help="wait for each command")
    add_only(parser, Settings, "robot", "model", "plant", "unit", "delay_ms", "seed")


def _commission(arguments: argparse.Namespace) -> None:
    from tendon_wbc.commissioning.jog import MotorJog
    from tendon_wbc.commissioning.manual import ManualCommissioning
    from tendon_wbc.commissioning.terminal import Terminal
    from tendon_wbc.files import require_new
    from tendon_wbc.robot.wiring import Wiring
    from tendon_wbc.safety.connection import HardwareConnection

    settings = settings_from(arguments, Settings)
    if not settings.hardware:
        raise InputError("give the robot's --driver; `tendon serve` stands in for one")
    require_new(arguments.out)
    robot = settings.load_robot()
    robot.mjcf()
    link = HardwareConnection.open(
        settings.driver,
        settings.driver_config,
        robot,
        Wiring.identity(len(robot.joints)),
        COMMISSIONING_PATIENCE,
        COMMISSIONING_STALL_S,
        robot.kd,
    )
    with closing(link), stop_requests(HARDWARE_SIGNALS) as interrupted:
        terminal = Terminal(interrupted)
        terminal.confirm("This makes the motors limp. Hang the robot from its torso", "limp")
        hands = ManualCommissioning(robot, link, terminal)
        wiring = hands.measure_wiring()
        hands.ask_and_read(
            "release: the motors will move next, and Enter stops them. Stand clear", [], "jog"
        )
        link.wiring = wiring
        found = MotorJog(robot, link, terminal).calibrate(settings.unit)
    found.save(arguments.out)
    ratios = dict(zip(robot.motors, found.matrix.diagonal().tolist(), strict=True))
    report(
        arguments,
        {"out": str(arguments.out), "origin": link.origin_kind, "ratios": ratios},
        f"Wrote {arguments.out}, with ratios from {min(ratios.values()):.2f} to "
        f"{max(ratios.values()):.2f}. It is provisional: excite the robot with it, and calibrate.",
    )


def _doctor(arguments: argparse.Namespace) -> int:
    from tendon_wbc.commissioning.doctor import examine
    from tendon_wbc.commissioning.terminal import Terminal

    settings = settings_from(arguments, Settings)
    if arguments.drift and not settings.hardware:
        raise InputError("--drift needs the robot's --driver")
    # With no policy yet, hardware is checked as it would be for excitation.
    settings = settings.changed(
        excite=settings.hardware and not (settings.policy or settings.mapper)
    )
    with stop_requests(HARDWARE_SIGNALS) as interrupted:
        findings = list(examine(settings, Terminal(interrupted) if arguments.drift else None))
    healthy = all(finding.status != "failed" for finding in findings)
    lines = [f"{finding.status:8}{finding.check}: {finding.detail}" for finding in findings]
    report(arguments, {"ok": healthy, "checks": list(map(asdict, findings))}, "\n".join(lines))
    return 0 if healthy else FAILED


def _serve(arguments: argparse.Namespace) -> None:
    from importlib.metadata import entry_points

    from tendon_wbc.commissioning.terminal import Terminal
    from tendon_wbc.plant.hardware import Pace
    from tendon_wbc.robot.wiring import Wiring
    from tendon_wbc.runtime.config import resolve
    from tendon_wbc.sim.gantry import SimulatedGantry
    from tendon_wbc.sim.mock_hardware import MockHardware, SetupFault, random_wiring

    droidup, seed = arguments.protocol == "droidup", arguments.scramble
    if not 0 <= arguments.port < 2**16 - 1 or (seed or 0) < 0:
        raise InputError("--port must be from 0 to 65534, and --scramble at least 0")
    if arguments.fault not in (None, *get_args(SetupFault)):
        raise InputError(
            f"--fault {arguments.fault}: give one of {', '.join(get_args(SetupFault))}"
        )
    if arguments.fault == "protocol" and not droidup:
        raise InputError("--fault protocol is droidup's")
    serve = entry_points(group=SERVER_ENTRY_POINTS)[arguments.protocol].load()
    config = resolve(settings_from(arguments, Settings, excite=True))
    count = len(config.robot.joints)
    wiring = Wiring.identity(count) if seed is None else random_wiring(count, seed)
    pace: Pace = "lockstep" if arguments.lockstep else "real time"
    with stop_requests() as interrupted, suppress(KeyboardInterrupt):
        terminal = Terminal(interrupted)
        rig = SimulatedGantry(config.robot, *config.build_scene())
        rehearsal = MockHardware(config.robot, rig, wiring, pace, arguments.fault, terminal.say)
        address = arguments.port if droidup else arguments.namespace
        with serve(rehearsal, address) as server:
            where = ", ".join(f"{key}: {value}" for key, value in server.config.items())
            words = f"Serving the simulated {config.robot.name} ({where}). It hangs, limp."
            report(arguments, {"format": 1, **server.config}, words)
            print("Type zero, bend, tilt, release, lower, slack or hoist.", file=sys.stderr)
            print("To make a JOINT fail: break, loosen, freeze or heat JOINT.", file=sys.stderr)
            print("For the link: unplug or plug. For the remote's stop: stop.", file=sys.stderr)
            link_actions = {"unplug": server.unplug, "plug": server.plug}
            while not interrupted():
                rehearsal.step_if_due()
                time.sleep(0.05 if arguments.lockstep else 0.002)
                with suppress(RefusedError):  # With no input it still serves.
                    line = terminal.line() or ""
                    if line in link_actions:
                        link_actions[line]()
                        terminal.say(f"done: {line}")
                    elif line:
                        try:
                            rehearsal.begin_action(line)
                        except InputError as error:
                            terminal.say(str(error))
