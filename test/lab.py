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
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.sim.mock_hardware import random_wiring
from tendon_wbc.sim.plant_config import draw_cable_parameters, unit_draws

PATIENCE_S = 180
UNIT, SCRAMBLE = 4, 9
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Program:
    """One that is typed to, and whose standard error is read line by line."""

    def __init__(self, *words):
        command = [Path(sys.executable).with_name("tendon"), *words, "--json"]
        self.process = subprocess.Popen(list(map(str, command)), text=True, **PIPES)
        self.said, self._lines = [], queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stderr:
            self.said.append(line.strip())
            self._lines.put(line.strip())
        self._lines.put(None)

    def line(self):
        """None once it has ended."""
        return self._lines.get(timeout=PATIENCE_S)

    def expect(self, words):
        while (line := self.line()) is not None:
            if words in line:
                return
        raise AssertionError([*self.said, self.process.stdout.read()])

    def type(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def result(self):
        line = self.process.stdout.readline()
        assert line, self.said
        return json.loads(line)

    def close(self):
        self.process.kill()
        self.process.wait()


class Lab:
    def __init__(self, protocol, folder, *options, lockstep=True):
        own = ["--port", 0, "--namespace", f"/robot_{uuid.uuid4().hex[:8]}", "--unit", UNIT]
        own += ["--scramble", SCRAMBLE, *["--lockstep"] * lockstep]
        self.server = Program("serve", protocol, *own, *options)
        write_yaml(self.server.result(), folder / "driver.yaml")
        self.settings = {"driver": protocol, "driver_config": str(folder / "driver.yaml")}
        self.options = ["--driver", protocol, "--driver-config", folder / "driver.yaml"]

    def do(self, action):
        self.server.type(action)
        self.server.expect(f"done: {action}")

    def commission(self, out):
        """Does as it is asked, until the program ends or asks for the same thing a third time."""
        program, asked = Program("commission", *self.options, "--out", out), []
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

    def hits(self):
        return [line for line in self.server.said if line.startswith("limit")]

    def close(self):
        self.server.close()


def true_calibration(robot, kind="rehearsal"):
    """Of the served unit, from what only the simulator knows."""
    unit = draw_cable_parameters(robot, resolve(Settings()).simulation.plant.cables, UNIT)
    offset = unit.zero - unit.matrix @ (0.005 * unit_draws(robot, UNIT, "encoder bias"))
    wiring, give = (
        random_wiring(len(offset), SCRAMBLE),
        Compliance(unit.backlash, 1 / unit.stiffness),
    )
    return Calibration(robot, unit.matrix, offset, Origin(kind=kind, unit=1), wiring, give)


def passed_off_mapper(folder):
    """Copy the shipped mapper as if it had been fitted on a rehearsal, and return its folder."""
    manifest = copytree(shipped.MAPPERS.locate("x3"), folder / "mapper") / "manifest.yaml"
    edited_yaml(manifest, manifest, lambda m: m["calibration"]["origin"].update(kind="rehearsal"))
    return str(manifest.parent)


def errors_of(found, truth):
    """The largest in a ratio or a coupling, and in a motor's raw angle for a true joint pose."""
    robot = truth.robot
    poses = np.random.default_rng(0).uniform(*robot.sweep, (200, len(robot.joints)))
    raw = truth.wiring.joint_sign * poses + truth.wiring.joint_zero
    as_found = found.wiring.joint_sign * (raw - found.wiring.joint_zero)
    theirs, ours = (
        unit.wiring.motor_sign * unit.motor_pos(q) + unit.wiring.motor_zero
        for unit, q in ((truth, poses), (found, as_found))
    )
    return np.abs(found.matrix - truth.matrix).max(), np.abs(theirs - ours).max()
