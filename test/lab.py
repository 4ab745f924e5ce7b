"""The simulated robot behind a hardware protocol, and an operator beside it."""

import json
import queue
import subprocess
import sys
import threading
import uuid
from pathlib import Path
from shutil import copytree

import numpy as np

from examples import edited_yaml
from tendon_wbc import shipped
from tendon_wbc.files import write_yaml
from tendon_wbc.robot.calibration import Calibration, Compliance, Origin
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.runtime.simulation import configure_simulation
from tendon_wbc.sim.mock_hardware import random_wiring
from tendon_wbc.sim.plant_config import draw_cable_parameters, unit_draws

PATIENCE_S = 180
UNIT, SCRAMBLE = 4, 9
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Program:
    """A `tendon` command in a child process, to which lines are typed.

    `said` holds every line of its standard error so far.
    """

    def __init__(self, *words):
        command = [Path(sys.executable).with_name("tendon"), *words, "--json"]
        self.process = subprocess.Popen(list(map(str, command)), text=True, **PIPES)
        self.stderr_lines, self._lines = [], queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stderr:
            self.stderr_lines.append(line.strip())
            self._lines.put(line.strip())
        self._lines.put(None)

    def line(self):
        """Return the next line of standard error, or None once the program has ended."""
        return self._lines.get(timeout=PATIENCE_S)

    def expect(self, words):
        """Skip lines of standard error until one contains `words`."""
        while (line := self.line()) is not None:
            if words in line:
                return
        raise AssertionError([*self.stderr_lines, self.process.stdout.read()])

    def type(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def result(self):
        """Return the next line of standard output, parsed as JSON."""
        line = self.process.stdout.readline()
        assert line, self.stderr_lines
        return json.loads(line)

    def close(self):
        self.process.kill()
        self.process.wait()


class Lab:
    """A `tendon serve` process with scrambled wiring, and the actions of its operator.

    `settings` connects a graph to it, and `options` a command.
    """

    def __init__(self, protocol, folder, *options, lockstep=True, robot=None):
        words = ["--port", 0, "--namespace", f"/robot_{uuid.uuid4().hex[:8]}"]
        words += ["--unit", UNIT, "--scramble", SCRAMBLE]
        robot_option = ["--robot", robot] if robot else []
        if lockstep:
            words.append("--lockstep")
        self.server = Program("serve", protocol, *words, *robot_option, *options)
        write_yaml(self.server.result(), folder / "driver.yaml")
        self.settings = {"driver": protocol, "driver_config": str(folder / "driver.yaml")}
        self.settings |= {"robot": robot} if robot else {}
        self.options = ["--driver", protocol, "--driver-config", folder / "driver.yaml"]
        self.options += robot_option

    def do(self, action):
        """Type an action such as "hoist" to the server, and wait until it is done."""
        self.server.type(action)
        self.server.expect(f"done: {action}")

    def commission(self, out, *options):
        """Follow the prompts of `tendon commission`, and return the program once it has ended.

        The operator gives up when the same prompt comes a third time.
        """
        program, asked = Program("commission", *self.options, "--out", out, *options), []
        while (line := program.line()) is not None:
            if "type limp" in line:
                program.type("limp")
            elif line.endswith(("press Enter.", "type jog.")):
                if asked.count(line) == 2:
                    break
                self.do(line.partition(":")[0])
                program.type("jog" if line.endswith("type jog.") else "")
                asked.append(line)
        program.process.stdin.close()
        program.process.wait(PATIENCE_S)
        return program

    def limit_hits(self):
        """Return the server's reports of a limit that was hit."""
        return [line for line in self.server.stderr_lines if line.startswith("limit")]

    def close(self):
        self.server.close()


def true_calibration(robot, kind="rehearsal"):
    """Return the exact calibration of the robot that a `Lab` serves, with an origin of `kind`."""
    cables = draw_cable_parameters(robot, configure_simulation(Settings()).plant.cables, UNIT)
    offset = cables.zero - cables.matrix @ (0.005 * unit_draws(robot, UNIT, "encoder bias"))
    wiring = random_wiring(len(offset), SCRAMBLE)
    # The cables' parameters are as seen from the joints, and a calibration's are the motors' own.
    ratio = robot.ratio
    compliance = Compliance(np.abs(ratio) * cables.backlash, ratio**2 / cables.stiffness)
    matrix, origin = ratio[:, None] * cables.matrix, Origin(kind=kind, unit=1)
    return Calibration(robot, matrix, ratio * offset, origin, wiring, compliance)


def mapper_relabelled_as_rehearsal(folder):
    """Copy the shipped mapper as if it had been fitted on a rehearsal, and return its folder."""
    manifest = copytree(shipped.MAPPERS.locate("x3"), folder / "mapper") / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda m: m["calibration"]["origin"].update(kind="rehearsal"))
    return str(manifest.parent)


def calibration_errors(estimate, truth):
    """Return the largest error in a ratio or a coupling, and in a motor's raw angle in rad.

    The angles are compared at random true poses of the joints.
    """

    def raw_motor_pos(calibration, joint_pos):
        wiring = calibration.wiring
        return wiring.motor_sign * calibration.motor_pos(joint_pos) + wiring.motor_zero

    robot = truth.robot
    poses = np.random.default_rng(0).uniform(*robot.sweep, (200, len(robot.joints)))
    raw = truth.wiring.joint_sign * poses + truth.wiring.joint_zero
    estimated_poses = estimate.wiring.joint_sign * (raw - estimate.wiring.joint_zero)
    angle_errors = raw_motor_pos(truth, poses) - raw_motor_pos(estimate, estimated_poses)
    return np.abs(estimate.matrix - truth.matrix).max(), np.abs(angle_errors).max()
