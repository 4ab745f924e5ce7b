"""Serves the simulated robot as a DroidUp X3 would be, on loopback."""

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
from tendon_wbc.signals import PdCommand
from tendon_wbc.sim.mock_hardware import MockHardware

HOST = "127.0.0.1"
PRESSED_KEY = 127


@contextmanager
def serve(rehearsal: MockHardware, port: int) -> Iterator["DroidUpServer"]:
    """Serve the legs at `port` and the arms at the next, or with 0 at any two free ports."""
    server = DroidUpServer(rehearsal, port)
    try:
        yield server
    finally:
        server.unplug()


class DroidUpServer:
    """The two gRPC services. `config` is what a driver needs to reach them."""

    def __init__(self, rehearsal: MockHardware, port: int) -> None:
        self._limbs = _Limbs(rehearsal)
        self._package = "droidup.api" if rehearsal.fault == "protocol" else "droidgrpc"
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
        for place, (limb, port) in enumerate(zip(LIMBS, self._ports, strict=True)):
            handlers = {
                f"Get{limb}Config": _handler(partial(self._limbs.config, limb), messages.Empty),
                f"Get{limb}State": _handler(partial(self._limbs.state, limb), messages.Empty),
                f"Set{limb}Command": _handler(
                    partial(self._limbs.command, limb), messages.DroidCommandRequest
                ),
            }
            service = f"{self._package}.{limb}Service"
            server.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service, handlers)]
            )
            try:
                self._ports[place] = server.add_insecure_port(f"{HOST}:{port}")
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
    return grpc.unary_unary_rpc_method_handler(
        method, request.FromString, lambda reply: reply.SerializeToString()
    )


class _Limbs:
    """Joints are served in the order of their names, which is not ours."""

    def __init__(self, rehearsal: MockHardware) -> None:
        self._rehearsal, robot = rehearsal, rehearsal.robot
        arms = [own.joints for name, own in robot.description.chains.items() if "arm" in name]
        self._joints: dict[str, list[int]] = {limb: [] for limb in LIMBS}
        for name in sorted(robot.joints[: rehearsal.served]):
            self._joints[LIMBS[any(name in own for own in arms)]].append(robot.joints.index(name))
        self._servo, self._waiting = np.zeros((3, len(robot.joints))), set(LIMBS)
        self._lock = threading.Lock()

    def config(self, limb: str, _: Any, context: Any) -> Any:
        robot, own = self._rehearsal.robot, self._joints[limb]
        context.set_trailing_metadata([(protocol.REHEARSAL, self._rehearsal.pace)])
        return messages.DroidConfigs(
            joint_name=[robot.joints[j] for j in own], imax=robot.torque[own]
        )

    def state(self, limb: str, _: Any, __: Any) -> Any:
        reading, own = self._rehearsal.reading, self._joints[limb]
        sensors = reading.sensors
        state = messages.DroidStateResponse(
            system_tic=round(1000.0 * reading.stamp_s),
            position=sensors.motor_pos[own].tolist(),
            velocity=sensors.motor_vel[own].tolist(),
            torque=sensors.motor_current[own].tolist(),
            temperature=sensors.motor_celsius[own].tolist(),
            abs_encoder=np.degrees(sensors.joint_pos[own]).tolist(),
        )
        if limb == "Leg":
            state.imu_acc.extend(self._rehearsal.acceleration.tolist())
            state.imu_euler.extend(rotation.euler(sensors.imu_quat_w).tolist())
            state.imu_gyro.extend(sensors.imu_gyro_b.tolist())
            state.rc_keys.append(PRESSED_KEY if reading.stop else 0)
        return state

    def command(self, limb: str, request: Any, context: Any) -> Any:
        own = self._joints[limb]
        rows = [request.position, request.kp, request.kd, request.ens, request.mode]
        if request.cmd_enable != protocol.MOTOR_MODE or any(len(row) != len(own) for row in rows):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "needs motor mode, and every joint")
        position, kp, kd, enabled, _ = np.array(rows).reshape(5, -1)
        with self._lock:
            self._servo[:, own] = position, kp * enabled, kd * enabled
            self._waiting.discard(limb)
            if not self._waiting:
                self._waiting = set(LIMBS)
                self._rehearsal.command(PdCommand(*self._servo.copy()))
        return messages.Empty()
