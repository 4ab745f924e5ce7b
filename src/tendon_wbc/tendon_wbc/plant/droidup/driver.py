"""The driver of the DroidUp X3, in motor mode. It has only ever driven our own server.

The protocol is known only from third parties' clients, so these are assumptions:

- `position` is the motor's angle and `abs_encoder` the joint's. Commissioning must confirm that.
- `temperature` is in °C, and `imax` is the torque limit.
- The remote's emergency stop is pressed when the first of `rc_keys` exceeds 64.

The protocol has no joint velocity, so that is the difference of two readings. One client lists 24
joints where our X3 has 28, and such a robot needs its own YAML and policy. After an outage, the
driver tries to reconnect ten times a second.
"""

from collections import deque
from pathlib import Path
from typing import Any, Literal, NamedTuple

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

LONG_DEADLINE_S = 5.0
"""The deadline while connecting, and in lockstep."""
RECONNECT_MS = 100
CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    # A command that is tried again later is worse than one that is lost.
    ("grpc.enable_retries", 0),
    # By default gRPC waits ever longer between attempts, and damping would wait with it.
    ("grpc.initial_reconnect_backoff_ms", RECONNECT_MS),
    ("grpc.min_reconnect_backoff_ms", RECONNECT_MS),
    ("grpc.max_reconnect_backoff_ms", RECONNECT_MS),
    # TCP backs off too, and would deliver the old commands first. With keepalive on, gRPC drops a
    # connection whose data has not been acknowledged within the timeout.
    ("grpc.keepalive_time_ms", 3_600_000),
    ("grpc.keepalive_timeout_ms", 200),
]
REMOTE_STOP_ABOVE = 64
"""The remote's emergency stop is pressed when the first of `rc_keys` exceeds this."""


class DroidUpConfig(Schema):
    """The `--driver-config` of the driver `droidup`."""

    format: Literal[1]
    host: str = Field(pattern=r"^[\w.-]+$")
    leg_port: int = Field(default=PORTS[0], gt=0, lt=2**16)
    arm_port: int = Field(default=PORTS[1], gt=0, lt=2**16)
    joint_unit: Literal["degrees", "radians"]
    """The unit of `abs_encoder`, which is taken as the joint's angle. `position` is the motor's."""
    deadline_ms: PositiveFloat = Field(default=8.0, le=1000.0)
    names: dict[str, str] = Field(default={})
    """Maps the device's joint names to those of the robot's description."""


class _Response(NamedTuple):
    """A service's reply, and the gRPC call that carries its metadata."""

    reply: Any
    call: Any


class DroidUpHardware(Hardware):
    """A DroidUp X3, whose legs and arms are two gRPC services."""

    allows_second_connection = True

    def __init__(self, robot: Robot, config: Path | None) -> None:
        if config is None:
            raise InputError("the driver droidup needs a --driver-config, with the robot's `host`")
        settings = read_yaml(DroidUpConfig, config)
        self.address = f"{settings.host}:{settings.leg_port}"
        self._joint_unit_rad = np.pi / 180.0 if settings.joint_unit == "degrees" else 1.0
        self._deadline_s = LONG_DEADLINE_S
        self._needs_imu = not robot.is_fixed
        ports = (settings.leg_port, settings.arm_port)
        self._channels = [
            grpc.insecure_channel(f"{settings.host}:{port}", CHANNEL_OPTIONS) for port in ports
        ]
        self._stubs = [
            getattr(services, f"{limb}ServiceStub")(channel)
            for limb, channel in zip(LIMBS, self._channels, strict=True)
        ]
        responses = self._call("Get{}Config", [messages.Empty()] * 2)
        self._limb_configs = [response.reply for response in responses]
        self._order = self._match_joints(robot, settings.names)
        self.rehearsal = dict(responses[0].call.trailing_metadata()).get(protocol.MOCK_PACE_KEY)

        self._joint_history: deque[tuple[float, Array]] = deque(maxlen=2)
        """The time in s and the joint angles of the last two distinct readings."""
        self._clocks_ms = (0, 0)
        """The legs' and the arms' clocks, in ms, at the last of those readings."""
        legs, _ = self._read_states()
        sensors = self.read().sensors
        if self._needs_imu:
            require_gravity(sensors.imu_quat_w, np.array(legs.imu_acc or [0.0] * 3))
        if self.rehearsal != "lockstep":
            self._deadline_s = settings.deadline_ms / 1000.0

    def read(self) -> Reading:
        states = self._read_states()
        legs, arms = states
        imu_quat_w = imu_gyro_b = np.empty(0)
        if self._needs_imu:
            if len(legs.imu_euler) != 3 or len(legs.imu_gyro) != 3:
                raise LinkError(f"{self.address}: its state has no IMU")
            imu_quat_w = rotation.from_euler(np.array(legs.imu_euler))
            imu_gyro_b = np.array(legs.imu_gyro)
        joint_pos = self._joint_unit_rad * self._gather(states, "abs_encoder")
        # The two services need not share a clock, so time advances only when both clocks have.
        both_advanced = (
            legs.system_tic != self._clocks_ms[0] and arms.system_tic != self._clocks_ms[1]
        )
        if both_advanced or not self._joint_history:
            self._joint_history.append((legs.system_tic / 1000.0, joint_pos))
            self._clocks_ms = legs.system_tic, arms.system_tic
        has_temperatures = legs.temperature and arms.temperature
        sensors = Sensors(
            joint_pos=joint_pos,
            joint_vel=self._joint_vel(),
            motor_pos=self._gather(states, "position"),
            motor_vel=self._gather(states, "velocity"),
            motor_current=self._gather(states, "torque"),
            imu_quat_w=imu_quat_w,
            imu_gyro_b=imu_gyro_b,
            root_pos_w=np.empty(0),
            motor_celsius=self._gather(states, "temperature") if has_temperatures else np.empty(0),
        )
        stop = bool(legs.rc_keys) and legs.rc_keys[0] > REMOTE_STOP_ABOVE
        stamp_s, _ = self._joint_history[-1]
        return Reading(stamp_s, sensors, stop)

    def write(self, servo: PdCommand) -> None:
        values = np.empty((3, len(self._order)))
        values[:, self._order] = servo.position, servo.kp, servo.kd
        parts = np.split(values, [len(self._limb_configs[0].joint_name)], axis=1)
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
            for (position, kp, kd), config in zip(parts, self._limb_configs, strict=True)
        ]
        self._call("Set{}Command", commands)

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def _match_joints(self, robot: Robot, renamed: dict[str, str]) -> names.Indices:
        """Return where each of the robot's joints lies among the legs' and then the arms'."""
        served = [
            renamed.get(name, name) for limb in self._limb_configs for name in limb.joint_name
        ]
        source = (
            f"the robot at {self.address}, which has {len(served)} joints "
            f"where its YAML has {len(robot.joints)}"
        )
        order = names.indices_of(robot.joints, served, source, "joint")
        if any(len(limb.imax) != len(limb.joint_name) for limb in self._limb_configs):
            raise MismatchError(f"{self.address}: its config lacks an `imax` for each joint")
        return order

    def _read_states(self) -> list[Any]:
        return [response.reply for response in self._call("Get{}State", [messages.Empty()] * 2)]

    def _call(self, method: str, requests: list[Any]) -> list[_Response]:
        """Call a method of the legs and then of the arms, which are tried even if the legs fail.

        `method` has `{}` in place of the limb's name.
        """
        responses, failures = [], {}
        # While connecting, an attempt that took over `RECONNECT_MS` is made again.
        wait_for_ready = self._deadline_s == LONG_DEADLINE_S
        for limb, stub, request in zip(LIMBS, self._stubs, requests, strict=True):
            name = method.format(limb)
            try:
                reply, call = getattr(stub, name).with_call(
                    request, timeout=self._deadline_s, wait_for_ready=wait_for_ready
                )
                responses.append(_Response(reply, call))
            except grpc.RpcError as error:
                failures[name] = error.code()
        if grpc.StatusCode.UNIMPLEMENTED in failures.values():
            raise MismatchError(
                f"{self.address}: does not speak droidgrpc. It may run the other DroidUp "
                "protocol, droidup.api, which has no motor mode and must not get our commands"
            )
        if failures:
            name = next(iter(failures))
            raise LinkError(f"{self.address}: {name} failed with {failures[name].name}")
        return responses

    def _gather(self, states: list[Any], field: str) -> Array:
        """Return one field of both limbs' states, (joints,) in the robot's order."""
        parts = [getattr(state, field) for state in states]
        if [*map(len, parts)] != [len(config.joint_name) for config in self._limb_configs]:
            raise LinkError(f"{self.address}: its `{field}` does not have a value for each joint")
        return np.array([*parts[0], *parts[1]])[self._order]

    def _joint_vel(self) -> Array:
        """Return the joints' velocities by finite differences, since the protocol has none."""
        if len(self._joint_history) < 2:
            return np.zeros(len(self._order))
        (previous_s, previous_pos), (latest_s, latest_pos) = self._joint_history
        return (latest_pos - previous_pos) / (latest_s - previous_s)
