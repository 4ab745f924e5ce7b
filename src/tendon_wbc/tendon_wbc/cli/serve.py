"""The command `tendon serve`.

The simulated robot hangs limp, and holds its last command for ever. It says that it is simulated,
so whatever is measured on it has the origin `rehearsal`, which a real robot refuses. These words
can be typed while it runs:

- `zero`, `bend [JOINT]`, `tilt`, `release`: hands hold the zero pose, bend that joint or the next,
  lean the torso, and let go.
- `lower`, `slack`, `hoist`: the rope lowers the robot, goes slack, or hoists it again. It holds the
  torso rigidly unless it is slack.
- `break JOINT`, `loosen JOINT`: its cable breaks, or gains 0.2 rad of slack.
- `freeze JOINT`, `heat JOINT`: its encoder freezes, or its motor gains 30 °C.
- `unplug`, `plug`: the connection goes down, and returns.
- `stop`: DroidUp's remote stops the robot.
- `no-orientation`: the IMU loses its orientation.

A fixed base has no IMU, no `tilt` and no rope. The server answers `done` only while something is
commanding it. It also reports damping, and each joint that is driven into a limit.
"""

import argparse
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

from tendon_wbc.cli.options import MAX_PORT, add_only, require_range, settings_from
from tendon_wbc.cli.program import Subcommands, add_command, report
from tendon_wbc.errors import InputError, RefusedError
from tendon_wbc.runtime.interrupt import stop_requests
from tendon_wbc.runtime.settings import Settings

if TYPE_CHECKING:
    from tendon_wbc.commissioning.terminal import Terminal
    from tendon_wbc.runtime.config import RunConfig
    from tendon_wbc.sim.mock_hardware import MockHardware

SERVER_ENTRY_POINTS = "tendon_wbc.servers"
REAL_TIME_POLL_S, LOCKSTEP_POLL_S = 0.002, 0.05
"""In lockstep the commands step the robot, so only the keyboard is polled."""
INSTRUCTIONS = """\
Type {actions}.
To make a JOINT fail: break, loosen, freeze or heat JOINT.
For the connection: unplug or plug. For the remote's stop: stop."""
FLOATING_ACTIONS = "zero, bend, tilt, release, lower, slack or hoist"
FIXED_ACTIONS = "zero, bend or release"


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "serve",
        "Serve the simulated robot over a hardware protocol, on this machine only.",
        _serve,
        example="tendon serve droidup --scramble 1",
    )
    parser.add_argument(
        "protocol", choices=["droidup", "topics"], help="DroidUp's gRPC protocol, or ROS 2 topics"
    )
    parser.add_argument(
        "--port",
        type=int,
        default=50051,
        help="with droidup, the port of the legs; 0 takes any free one (default: %(default)s)",
    )
    parser.add_argument(
        "--namespace",
        default="/hardware",
        help="with topics, their ROS namespace (default: %(default)s)",
    )
    parser.add_argument(
        "--scramble",
        type=int,
        metavar="SEED",
        help="give the encoders and motors random signs and zeros, as a new robot has",
    )
    parser.add_argument(
        "--fault",
        help="a mistake in the robot's setup for the checks to catch: count, order, degrees, "
        "reversed, upside-down, no-orientation or protocol",
    )
    parser.add_argument(
        "--lockstep",
        action="store_true",
        help="wait for each command, and not for the clock; with lockstep:=true the graph then "
        "runs as fast as it can",
    )
    add_only(parser, Settings, "robot", "model", "plant", "unit", "delay_ms", "seed")


def _serve(arguments: argparse.Namespace) -> None:
    from importlib.metadata import entry_points

    from tendon_wbc.commissioning.terminal import Terminal
    from tendon_wbc.runtime.config import resolve

    _check_options(arguments)
    serve = entry_points(group=SERVER_ENTRY_POINTS)[arguments.protocol].load()
    # `excite=True` gives a config in which the robot hangs and no policy is needed.
    config = resolve(settings_from(arguments, Settings, excite=True))
    address = arguments.port if arguments.protocol == "droidup" else arguments.namespace
    with stop_requests() as interrupted, suppress(KeyboardInterrupt):
        terminal = Terminal(interrupted)
        hardware = _build_mock_hardware(arguments, config, terminal)
        with serve(hardware, address) as server:
            where = ", ".join(f"{key}: {value}" for key, value in server.config.items())
            is_fixed = config.robot.is_fixed
            state = "It is limp" if is_fixed else "It hangs, limp"
            message = f"Serving the simulated {config.robot.name} ({where}). {state}."
            report(arguments, {"format": 1, **server.config}, message)
            actions = FIXED_ACTIONS if is_fixed else FLOATING_ACTIONS
            print(INSTRUCTIONS.format(actions=actions), file=sys.stderr)
            while not interrupted():
                hardware.step_if_due()
                time.sleep(LOCKSTEP_POLL_S if arguments.lockstep else REAL_TIME_POLL_S)
                with suppress(RefusedError):  # It goes on serving after its input has ended.
                    _obey_operator(terminal, hardware, server)


def _check_options(arguments: argparse.Namespace) -> None:
    from tendon_wbc.sim.mock_hardware import SetupFault

    require_range("--port", arguments.port, 0, MAX_PORT - 1)  # The arms take the next port.
    if arguments.scramble is not None:
        require_range("--scramble", arguments.scramble, 0)
    faults = get_args(SetupFault)
    if arguments.fault not in (None, *faults):
        raise InputError(f"--fault {arguments.fault}: give one of {', '.join(faults)}")
    if arguments.fault == "protocol" and arguments.protocol != "droidup":
        raise InputError("--fault protocol: only `tendon serve droidup` has this fault")


def _build_mock_hardware(
    arguments: argparse.Namespace, config: "RunConfig", terminal: "Terminal"
) -> "MockHardware":
    from tendon_wbc.plant.hardware import Pace
    from tendon_wbc.robot.wiring import Wiring
    from tendon_wbc.sim.gantry import SimulatedGantry
    from tendon_wbc.sim.mock_hardware import MockHardware, random_wiring

    joint_count = len(config.robot.joints)
    if arguments.scramble is None:
        wiring = Wiring.identity(joint_count)
    else:
        wiring = random_wiring(joint_count, arguments.scramble)
    pace: Pace = "lockstep" if arguments.lockstep else "real time"
    gantry = SimulatedGantry(config.robot, *config.build_scene())
    return MockHardware(config.robot, gantry, wiring, pace, arguments.fault, terminal.say)


def _obey_operator(terminal: "Terminal", hardware: "MockHardware", server: Any) -> None:
    """Carry out the next line that the operator has typed, if there is one."""
    line = terminal.line()
    connection_actions = {"unplug": server.unplug, "plug": server.plug}
    if line in connection_actions:
        connection_actions[line]()
        terminal.say(f"done: {line}")
    elif line:
        try:
            hardware.begin_action(line)
        except InputError as error:
            terminal.say(str(error))
