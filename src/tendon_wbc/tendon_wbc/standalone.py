"""The tendon mapper on its own, for a control loop of yours. It needs no ROS and no simulator."""

import os
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tendon_wbc import shipped
from tendon_wbc.control.mapper import CHANNELS, MapperStage
from tendon_wbc.errors import InputError
from tendon_wbc.inference import model
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.manifest import MapperManifest
from tendon_wbc.math.arrays import is_usable
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import RATE_HZ, Array, PdCommand

__all__ = ["TendonMapper"]


class TendonMapper:
    """Turns joint targets into the commands of the motors that pull the joints' cables.

    Its commands make each joint feel kp (target − q) − kd q̇, as on a rigid robot. Call `step` at
    `rate_hz`, and give its result to the motors' PD loops. Every array is (joints,), in the order
    of `joints`, and motor k is the one that drives joint k.

    This is the graph's own stage without the bridge. It keeps commands within the motors' range,
    and **nothing else protects the robot**: it limits no torque or speed, finds no broken cable or
    frozen encoder, and does not damp the motors when your loop stops.

    Attributes:
        joints, motors: The names that go with each array's entries.
        joint_kp, joint_kd: The joint servo that the mapper imitates, in N·m/rad and N·m·s/rad.
        rate_hz: The rate at which `step` must be called.
        delay_ms: The range of delays, from reading the sensors until the motors obey, that the
            mapper was trained for.
        calibration: The static map that the mapper was fitted around, with the motors' limits.
    """

    rate_hz = RATE_HZ

    def __init__(self, stage: MapperStage) -> None:
        self.stage = stage
        self.calibration = stage.calibration
        robot, manifest = stage.calibration.robot, stage.model.manifest
        self.joints, self.motors = list(robot.joints), list(robot.motors)
        self.joint_kp = np.array([manifest.joints[name].kp for name in self.joints])
        self.joint_kd = np.array([manifest.joints[name].kd for name in self.joints])
        self.delay_ms = manifest.delay_ms
        self.reset()

    @classmethod
    def load(
        cls,
        mapper: str | os.PathLike[str],
        *,
        robot: str | os.PathLike[str] | None = None,
        joints: Sequence[str] | None = None,
        backend: Backend = "onnx",
    ) -> Self:
        """Load a mapper.

        Args:
            mapper: A folder that `tendon-train mapper fit` wrote, or a shipped mapper's name.
            robot: The robot's YAML, which has the joints' limits. A shipped robot needs none.
            joints: All the joints' names, in the order of your arrays. By default the YAML's.
            backend: `onnx` for the CPU, or `rknn` for an RK3588's NPU.

        Raises:
            InputError: A file is unusable, or the files and the names do not fit together.
        """
        loaded = model.load(MapperManifest, shipped.MAPPERS.locate(os.fspath(mapper)), backend)
        made_for = loaded.manifest.robot
        if robot is None and made_for not in shipped.ROBOTS.entries():
            raise InputError(
                f"{mapper}: was fitted for {made_for}, which is not a shipped robot; "
                "give its YAML as the robot"
            )
        described = Robot.load(shipped.ROBOTS.locate(os.fspath(robot or made_for)))
        if joints is not None:
            described = described.in_order(list(joints), "the list of joints")
        return cls(MapperStage(loaded, described))

    def reset(self) -> None:
        """Forget the history. Call this whenever the loop starts again after a pause."""
        self._tick = 0
        self._last_command: Array | None = None

    def step(
        self,
        target: ArrayLike,
        *,
        joint_pos: ArrayLike,
        joint_vel: ArrayLike,
        motor_pos: ArrayLike,
        motor_vel: ArrayLike,
        motor_current: ArrayLike,
        last_command: ArrayLike | None = None,
    ) -> PdCommand:
        """Return the motors' `position` in rad, `kp` and `kd` for one tick.

        Args:
            target: The joint angles that your controller asks for, in rad.
            joint_pos, joint_vel: The joints' encoders, in rad and rad/s.
            motor_pos, motor_vel: The motors' encoders, in rad and rad/s.
            motor_current: In the unit of the recordings that the mapper was fitted from.
            last_command: The positions that the motors were sent in the tick before, if you changed
                what `step` returned. The first step after a reset takes `motor_pos` instead.

        Raises:
            InputError: An array has the wrong shape, or a value that is not finite. Such a call
                leaves the history as it was.
        """
        if self._last_command is None:
            last_command = motor_pos
        elif last_command is None:
            last_command = self._last_command
        arrays = (target, joint_pos, joint_vel, motor_pos, motor_vel, motor_current, last_command)
        inputs = np.concatenate(list(map(self._checked, CHANNELS, arrays)))
        command = self.stage.command(self._tick, inputs, self.joint_kp, self.joint_kd)
        if not is_usable(command.position):
            raise InputError("the mapper has no finite command for these inputs; check their units")
        self._tick += 1
        self._last_command = command.position.copy()
        return command

    def _checked(self, channel: str, values: ArrayLike) -> Array:
        """Return an input as an array, which must have one sane number for each joint."""
        try:
            array = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{channel} is not an array of numbers") from None
        if array.shape != (len(self.joints),):
            raise InputError(
                f"{channel} has the shape {array.shape}, and must have ({len(self.joints)},): "
                "one value for each joint"
            )
        if not is_usable(array):
            worst = int(np.abs(array).argmax())
            raise InputError(f"{channel} of {self.joints[worst]} is {array[worst]:g}")
        return array
