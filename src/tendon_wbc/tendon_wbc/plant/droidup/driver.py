"""The DroidUp X3 in motor mode. It has only ever driven our own server."""

from collections import deque
from pathlib import Path
from typing import Any, Literal

import grpc
import numpy as np
from pydantic import Field, PositiveFloat

from tendon_wbc import names
from tendon_wbc.errors import InputError, LinkError, MismatchError
from tendon_wbc.files import Schema, read_yaml
from tendon_wbc.math import rotation
from tendon_wbc.plant.droidup import protocol
from tendon_wbc.plant.droidup.protocol import LIMBS, PORTS, messages, services
from tendon_wbc.plant.hardware import Hardware, Reading, require_gravity
from tendon_wbc.robot.description import Robot
from tendon_wbc.signals import Array, PdCommand, Sensors

PATIENT_S = 5.0
"""The deadline while connecting, and in lockstep."""
RECONNECT_MS = 100
CHANNEL = [
    ("grpc.enable_http_proxy", 0),
    # A command that is tried again later is worse than one that is lost.
    ("grpc.enable_retries", 0),
    # By default gRPC waits ever longer between attempts, and damping would wait with it.
    ("grpc.initial_reconnect_backoff_ms", RECONNECT_MS),
    ("grpc.min_reconnect_backoff_ms", RECONNECT_MS),
    ("grpc.max_reconnect_backoff_ms", RECONNECT_MS),
    # So does TCP, and it would deliver the old commands first. With keepalive on, gRPC drops a
    # connection whose data has not been acknowledged within the timeout.
    ("grpc.keepalive_time_ms", 3_600_000),
    ("grpc.keepalive_timeout_ms", 200),
]
REMOTE_STOP_ABOVE = 64
"""The remote's emergency stop is pressed when the first of `rc_keys` exceeds this."""


class DroidUpConfig(Schema):
    format: Literal[1]
    host: str = Field(pattern=r"^[\w.-]+$")
    leg_port: int = Field(default=PORTS[0], gt=0, lt=2**16)
    arm_port: int = Field(default=PORTS[1], gt=0, lt=2**16)
    joint_unit: Literal["degrees", "radians"]
    """Of `abs_encoder`, which is taken for the joint, as `position` is for the motor."""
    deadline_ms: PositiveFloat = Field(default=8.0, le=1000.0)
    names: dict[str, str] = Field(default={})
    """The robot's names, to those of our joints."""


class DroidUpHardware(Hardware):
    allows_second_connection = True

    def __init__(self, robot: Robot, config: Path | None) -> None:
        if config is None:
            raise InputError("the driver droidup needs a --driver-config, with the robot's `host`")
        own = read_yaml(DroidUpConfig, config)
        self.address = f"{own.host}:{own.leg_port}"
        self._scale = np.pi / 180.0 if own.joint_unit == "degrees" else 1.0
        self._deadline = PATIENT_S
        ports = (own.leg_port, own.arm_port)
        self._channels = [grpc.insecure_channel(f"{own.host}:{port}", CHANNEL) for port in ports]
        self._stubs = [
            getattr(services, f"{limb}ServiceStub")(channel)
            for limb, channel in zip(LIMBS, self._channels, strict=True)
        ]
        calls = self._call("Get{}Config", [messages.Empty()] * 2)
        self._configs = [reply for reply, _ in calls]
        given = [own.names.get(name, name) for one in self._configs for name in one.joint_name]
        source = (
            f"the robot at {self.address}, with {len(given)} joints to {len(robot.joints)} here"
        )
        self._order = names.positions(robot.joints, given, source, "joint")
        if any(len(one.imax) != len(one.joint_name) for one in self._configs):
            raise MismatchError(f"{self.address}: its config lacks an `imax` for each joint")
        self.rehearsal = dict(calls[0][1].trailing_metadata()).get(protocol.REHEARSAL)

        self._joints: deque[tuple[float, Array]] = deque(maxlen=3)
        legs = self._call("Get{}State", [messages.Empty()] * 2)[0][0]
        require_gravity(self.read().sensors.imu_quat_w, np.array(legs.imu_acc or [0.0] * 3))
        if self.rehearsal != "lockstep":
            self._deadline = own.deadline_ms / 1000.0

    def read(self) -> Reading:
        states = [reply for reply, _ in self._call("Get{}State", [messages.Empty()] * 2)]
        legs, arms = states
        if len(legs.imu_euler) != 3 or len(legs.imu_gyro) != 3:
            raise LinkError(f"{self.address}: its state has no IMU")
        joint_pos = self._scale * self._gathered(states, "abs_encoder")
        # The two need not share a clock, so time moves on only when both have.
        tics = legs.system_tic, arms.system_tic
        if not self._joints or (tics[0] != self._tics[0] and tics[1] != self._tics[1]):
            self._joints.append((tics[0] / 1000.0, joint_pos))
            self._tics: tuple[int, int] = tics
        heat = legs.temperature and arms.temperature
        sensors = Sensors(
            joint_pos=joint_pos,
            joint_vel=self._joint_vel(),
            motor_pos=self._gathered(states, "position"),
            motor_vel=self._gathered(states, "velocity"),
            motor_current=self._gathered(states, "torque"),
            imu_quat_w=rotation.from_euler(np.array(legs.imu_euler)),
            imu_gyro_b=np.array(legs.imu_gyro),
            root_pos_w=np.empty(0),
            motor_celsius=self._gathered(states, "temperature") if heat else np.empty(0),
        )
        stop = bool(legs.rc_keys) and legs.rc_keys[0] > REMOTE_STOP_ABOVE
        return Reading(self._joints[-1][0], sensors, stop)

    def write(self, servo: PdCommand) -> None:
        values = np.empty((3, len(self._order)))
        values[:, self._order] = servo.position, servo.kp, servo.kd
        parts = np.split(values, [len(self._configs[0].joint_name)], axis=1)
        commands = [
            messages.DroidCommandRequest(
                cmd_enable=protocol.MOTOR_MODE,
                mode=[protocol.POSITION_CONTROL] * len(position),
                ens=(kp + kd > 0.0).astype(int).tolist(),
                position=position.tolist(),
                velocity=[0.0] * len(position),
                torque=[0.0] * len(position),
                kp=kp.tolist(),
                kd=kd.tolist(),
                max_torque=config.imax,
            )
            for (position, kp, kd), config in zip(parts, self._configs, strict=True)
        ]
        self._call("Set{}Command", commands)

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def _call(self, method: str, requests: list[Any]) -> list[tuple[Any, Any]]:
        """Gives each service's reply and call. The arms are tried even if the legs fail."""
        answers, failures = [], {}
        for limb, stub, request in zip(LIMBS, self._stubs, requests, strict=True):
            name = method.format(limb)
            try:
                # While connecting, an attempt that took over `RECONNECT_MS` is made again.
                call = getattr(stub, name).with_call
                patient = self._deadline == PATIENT_S
                answers.append(call(request, timeout=self._deadline, wait_for_ready=patient))
            except grpc.RpcError as error:
                failures[name] = error.code()
        if grpc.StatusCode.UNIMPLEMENTED in failures.values():
            raise MismatchError(
                f"{self.address}: does not speak droidgrpc. It may run the other DroidUp "
                "protocol, droidup.api, which has no motor mode and must not get our commands"
            )
        for name, code in failures.items():
            raise LinkError(f"{self.address}: {name} failed with {code.name}")
        return answers

    def _gathered(self, states: list[Any], field: str) -> Array:
        parts = [getattr(state, field) for state in states]
        if [*map(len, parts)] != [len(config.joint_name) for config in self._configs]:
            raise LinkError(f"{self.address}: its `{field}` does not have a value for each joint")
        return np.array([*parts[0], *parts[1]])[self._order]

    def _joint_vel(self) -> Array:
        """The protocol has none."""
        if len(self._joints) < 2:
            return np.zeros(len(self._order))
        (before, old), (now, new) = self._joints[-2], self._joints[-1]
        return (new - old) / (now - before)
