"""Serves the mock hardware over the DroidUp X3's gRPC protocol, on loopback."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.math import rotation
from tendon_wbc.plant.droidup import protocol
from tendon_wbc.plant.droidup.protocol import LIMBS, messages
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import PdCommand
from tendon_wbc.sim.mock_hardware import MockHardware

HOST = "127.0.0.1"
REMOTE_STOP_PRESSED = 127


@contextmanager
def serve(device: MockHardware, port: int) -> Iterator["DroidUpServer"]:
    """Serve the legs at `port` and the arms at the next, or with 0 at any two free ports."""
    server = DroidUpServer(device, port)
    try:
        yield server
    finally:
        server.unplug()


class DroidUpServer:
    """A gRPC server of the legs' and the arms' services. `config` tells a driver where it is."""

    def __init__(self, device: MockHardware, port: int) -> None:
        self._services = _LimbServices(device)
        self._package = "droidup.api" if device.fault == "protocol" else "droidgrpc"
        self._ports = [port, port + 1] if port else [0, 0]
        self._server: Any = None
        self.plug()
        legs, arms = self._ports
        self.config = {"host": HOST, "leg_port": legs, "arm_port": arms, "joint_unit": "degrees"}

    def plug(self) -> None:
        """Begin to answer, on the same ports as before."""
        if self._server:
            return
        server = grpc.server(ThreadPoolExecutor(2), options=[("grpc.so_reuseport", 0)])
        for index, (limb, port) in enumerate(zip(LIMBS, self._ports, strict=True)):
            handlers = {
                f"Get{limb}Config": _handler(partial(self._services.config, limb), messages.Empty),
                f"Get{limb}State": _handler(partial(self._services.state, limb), messages.Empty),
                f"Set{limb}Command": _handler(
                    partial(self._services.command, limb), messages.DroidCommandRequest
                ),
            }
            service = f"{self._package}.{limb}Service"
            server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service, handlers)]
            )
            try:
                self._ports[index] = server.add_insecure_port(f"{HOST}:{port}")
            except RuntimeError:
                raise InputError(f"the port {port} is taken; give another --port") from None
        server.start()
        self._server = server

    def unplug(self) -> None:
        """Drop every connection, and refuse new ones. The motors keep their last command."""
        if self._server:
            self._server.stop(None).wait()
        self._server = None


def _handler(method: Callable[[Any, Any], Any], request: Any) -> Any:
    """Wrap a method as a gRPC handler. `request` is the class of the message that it takes."""
    return grpc.unary_unary_rpc_method_handler(
        method, request.FromString, lambda reply: reply.SerializeToString()
    )


class _LimbServices:
    """The methods of the legs' and the arms' services.

    Joints are served in alphabetical order, so that a driver has to match them by name.
    """

    def __init__(self, device: MockHardware) -> None:
        self._device = device
        robot = device.robot
        chains = robot.description.chains
        arm_joints = {joint for name in chains if "arm" in name for joint in chains[name].joints}
        self._joints: dict[str, list[int]] = {limb: [] for limb in LIMBS}
        for name in sorted(robot.joints[: device.served_joint_count]):
            limb = "Arm" if name in arm_joints else "Leg"
            self._joints[limb].append(robot.joints.index(name))
        self._motor_torque = Calibration.nominal(robot).motor_torque
        self._targets = np.zeros((3, len(robot.joints)))
        """Each motor's position, kp and kd."""
        self._awaited_limbs = set(LIMBS)
        self._lock = threading.Lock()

    def config(self, limb: str, _: Any, context: Any) -> Any:
        robot, joints = self._device.robot, self._joints[limb]
        context.set_trailing_metadata([(protocol.MOCK_PACE_KEY, self._device.pace)])
        return messages.DroidConfigs(
            joint_name=[robot.joints[j] for j in joints], imax=self._motor_torque[joints]
        )

    def state(self, limb: str, _: Any, __: Any) -> Any:
        reading, joints = self._device.reading, self._joints[limb]
        sensors = reading.sensors
        state = messages.DroidStateResponse(
            system_tic=round(1000.0 * reading.stamp_s),
            position=sensors.motor_pos[joints].tolist(),
            velocity=sensors.motor_vel[joints].tolist(),
            torque=sensors.motor_current[joints].tolist(),
            temperature=sensors.motor_celsius[joints].tolist(),
            abs_encoder=np.degrees(sensors.joint_pos[joints]).tolist(),
        )
        if limb == "Leg":
            state.imu_acc.extend(self._device.acceleration.tolist())
            state.imu_euler.extend(rotation.euler(sensors.imu_quat_w).tolist())
            state.imu_gyro.extend(sensors.imu_gyro_b.tolist())
            state.rc_keys.append(REMOTE_STOP_PRESSED if reading.stop else 0)
        return state

    def command(self, limb: str, request: Any, context: Any) -> Any:
        """Store one limb's command, and pass on the whole once both limbs have sent theirs."""
        joints = self._joints[limb]
        rows = [request.position, request.kp, request.kd, request.ens, request.mode]
        if request.cmd_enable != protocol.MOTOR_MODE:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a command must be in motor mode")
        if any(len(row) != len(joints) for row in rows):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a command must cover every joint")
        position, kp, kd, enabled, _ = np.array(rows).reshape(5, -1)
        with self._lock:
            self._targets[:, joints] = position, kp * enabled, kd * enabled
            self._awaited_limbs.discard(limb)
            if not self._awaited_limbs:
                self._awaited_limbs = set(LIMBS)
                self._device.command(PdCommand(*self._targets.copy()))
        return messages.Empty()
