"""A two-joint arm on a fixed base, and a driver for it that knows of no IMU."""

import numpy as np

from lab import SCRAMBLE, UNIT
from tendon_wbc.files import write_yaml
from tendon_wbc.plant.hardware import Hardware, Reading
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import Sensors
from tendon_wbc.sim.gantry import SimulatedGantry
from tendon_wbc.sim.mock_hardware import MockHardware, random_wiring

MJCF = """<mujoco>
  <compiler angle="radian"/>
  <worldbody>
    <body name="boom" pos="0 0 1">
      <joint name="lift" axis="0 1 0" range="-1.4 1.4"/>
      <geom type="capsule" fromto="0 0 0 0 0 -.24" size=".02" mass=".5"/>
      <body name="stick" pos="0 0 -.28">
        <joint name="reach" axis="0 1 0" range="-1 1.6"/>
        <geom type="capsule" fromto="0 0 0 0 0 -.2" size=".015" mass=".4"/>
      </body>
    </body>
  </worldbody>
</mujoco>"""
ROUTINGS = {
    "direct": (1.0, {"coupling": {"reach": {"lift": 0.5}}}),
    "3:1": (3.0, {"coupling": {"reach": {"lift": 1.5}}}),
    "1:3": (1 / 3, {"coupling": {"reach": {"lift": 1 / 6}}}),
    "backwards": (-2.0, {}),
    "differential": (1.0, {"differentials": [["lift", "reach"]]}),
    "geared differential": (3.0, {"differentials": [["lift", "reach"]]}),
}
"""The ratio of both joints, and the keys of their chain."""
WORDS_OF_A_HUMANOID = ("imu", "tilt", "rope", "hoist", "torso", "upright", "policy", "hang the")


def write_arm(folder, routing="direct", **keys):
    """Write the arm's files, with one of `ROUTINGS` and these keys, and return the YAML's path."""
    ratio, chain = ROUTINGS[routing]
    joint = {"drive": "servo", "sweep": [-0.6, 0.9], "default": 0.2, "ratio": ratio}
    content = {
        "format": 1,
        "name": "bolted",
        "model": "bolted.xml",
        "base": "fixed",
        "drives": {"servo": {"kp": 30.0, "kd": 1.0, "torque": 12.0, "armature": 0.01}},
        "joints": {
            "lift": joint | {"limits": [-1.4, 1.4]},
            "reach": joint | {"limits": [-1.0, 1.6]},
        },
        "chains": {"arm": {"joints": ["lift", "reach"], **chain}},
    }
    (folder / "bolted.xml").write_text(MJCF)
    write_yaml(content | keys, folder / "bolted.yaml")
    return str(folder / "bolted.yaml")


def write_trajectory(path, seconds=4.0):
    """Write a CSV that raises both joints by 0.6 rad and lowers them again, and return its path."""
    time = np.arange(0.0, seconds, 0.02)
    angle = 0.2 + 0.6 * np.sin(np.pi * time / seconds) ** 2
    rows = np.column_stack([time, angle, angle])
    np.savetxt(path, rows, delimiter=",", header="time,lift,reach", comments="")
    return str(path)


class BenchDriver(Hardware):
    """A lab's own driver, whose readings hold no IMU. Its robot is simulated in this process."""

    rehearsal = "lockstep"

    def __init__(self, robot, config, fault=None):
        scene = resolve(Settings(robot=str(config), excite=True, unit=UNIT)).build_scene()
        self.address, self.said = str(config), []
        self.simulated = SimulatedGantry(robot, *scene)
        wiring = random_wiring(len(robot.joints), SCRAMBLE)
        self.device = MockHardware(
            robot, self.simulated, wiring, "lockstep", fault, self.said.append
        )

    def read(self):
        reading = self.device.reading
        read = reading.sensors
        encoders = read.joint_pos, read.joint_vel, read.motor_pos, read.motor_vel
        return Reading(reading.stamp_s, Sensors(*encoders, read.motor_current))

    def write(self, servo):
        self.device.command(servo)

    def connect(self, wiring=None):
        """Return a connection to this driver, which has no watchdog."""
        return HardwareConnection(self, wiring or Wiring.identity(2), patience=2)
