"""`HardwareConnection` against a device whose clock can stop, and whose writes can fail."""

from contextlib import closing, nullcontext
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from examples import sensors
from tendon_wbc.errors import InputError, LinkError, RefusedError, TendonError
from tendon_wbc.math import rotation
from tendon_wbc.plant.hardware import Hardware, Reading, driver_class, require_gravity
from tendon_wbc.robot.wiring import Wiring
from tendon_wbc.safety.connection import HardwareConnection
from tendon_wbc.signals import PdCommand


class FakeDevice(Hardware):
    def __init__(self, robot, config):
        self.address = str(config)
        self.sensors = sensors(robot, motor_vel=np.ones(28))
        self.stamp = 0
        self.ticking = True
        self.refuses_writes = False
        self.written = []

    def read(self):
        if self.ticking:
            self.stamp += 1
        return Reading(self.stamp, self.sensors)

    def write(self, servo):
        if self.refuses_writes:
            raise LinkError("write refused")
        self.written.append(servo)


@pytest.fixture
def connected(x3, tmp_path):
    ones, device = np.ones(28), FakeDevice(x3, tmp_path)
    with closing(
        HardwareConnection(device, Wiring(-ones, 0.5 * ones, -ones, 2 * ones), 2)
    ) as connection:
        yield connection, device


def test_signs_and_zeros_go_both_ways(connected, x3):
    connection, device = connected
    reading = connection.read()
    assert (reading.joint_pos[3], reading.motor_pos[3], reading.motor_vel[3]) == pytest.approx(
        (0.05, 1.55, -1)
    )
    connection.write(PdCommand(reading.motor_pos, x3.kp, x3.kd))
    assert device.written[0].position == pytest.approx(device.sensors.motor_pos)
    assert connection.origin_kind == "hardware"


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"ticking": False}, "stands still"), ({"refuses_writes": True}, "write refused")],
)
def test_the_third_failure_in_a_row_is_an_error_and_it_can_recover(connected, x3, change, cause):
    connection, device = connected
    servo = PdCommand(x3.default_pos, x3.kp, x3.kd)
    before = {name: getattr(device, name) for name in change}
    vars(device).update(change)
    for _ in range(2):
        connection.exchange(servo)
    with pytest.raises(LinkError, match=cause):
        connection.exchange(servo)
    vars(device).update(before)
    connection.exchange(servo)


def test_the_last_command_is_sent_until_it_arrives_or_the_failure_is_loud(
    x3, tmp_path, monkeypatch
):
    monkeypatch.setattr("tendon_wbc.safety.connection.SHUTDOWN_TIMEOUT_S", 0.2)
    damping = PdCommand(x3.default_pos, 0 * x3.kp, x3.kd)
    for heals in (True, False):
        device = FakeDevice(x3, tmp_path)
        connection = HardwareConnection(device, Wiring.identity(28), 2)
        device.refuses_writes = True
        connection.write(damping)
        device.refuses_writes = not heals
        with nullcontext() if heals else pytest.raises(TendonError, match="MAY STILL BE STIFF"):
            connection.close()
        assert bool(device.written) == heals


def test_one_program_at_a_time(connected, x3, tmp_path):
    with pytest.raises(RefusedError, match="another program is connected"):
        HardwareConnection(FakeDevice(x3, tmp_path), Wiring.identity(28), 2)


def test_a_driver_is_a_shipped_name_or_a_class():
    assert driver_class("tendon_wbc.plant.droidup.driver:DroidUpHardware") is driver_class(
        "droidup"
    )
    for name in ("droid", "not a name"):
        with pytest.raises(InputError, match="no such driver; give sim, droidup, topics"):
            driver_class(name)
    with pytest.raises(InputError, match="os:path: is not a subclass of Hardware"):
        driver_class("os:path")


def test_euler_angles_are_rz_ry_rx_and_must_agree_with_the_accelerometer():
    angles = np.array([0.7, -0.4, 4.0])
    turned, quat = Rotation.from_euler("xyz", angles), rotation.from_euler(angles)
    assert rotation.matrix(quat) == pytest.approx(turned.as_matrix())
    assert rotation.euler(quat) == pytest.approx(angles - [0, 0, 2 * np.pi])
    require_gravity(quat, up := turned.inv().apply([0, 0, 9.8]))
    with pytest.raises(InputError, match="disagree on which way is down"):
        require_gravity(np.roll(quat, -1), up)


@pytest.mark.parametrize("stalled_before", ["read", "write"])
def test_after_a_stall_nothing_stiff_is_sent_and_the_read_fails_once(
    x3, tmp_path, monkeypatch, stalled_before
):
    now, device = [0.0], FakeDevice(x3, tmp_path)
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    stiff = PdCommand(x3.default_pos, x3.kp, x3.kd)
    with closing(HardwareConnection(device, Wiring.identity(28), 2, stall_s=0.25)) as connection:
        connection.write(stiff)
        now[0] += 0.3
        if stalled_before == "write":
            connection.write(stiff)
        with pytest.raises(LinkError, match="the bridge stalled"):
            connection.read()
        assert len(device.written) == 1
        connection.write(PdCommand(x3.default_pos, 0 * x3.kp, x3.kd))
        now[0] += 10.0
        connection.read()


def test_damping_that_is_published_into_a_dead_connection_does_not_count_as_delivered(
    x3, tmp_path, monkeypatch
):
    monkeypatch.setattr("tendon_wbc.safety.connection.SHUTDOWN_TIMEOUT_S", 0.2)
    device = FakeDevice(x3, tmp_path)
    connection = HardwareConnection(device, Wiring.identity(28), 2)
    connection.exchange(PdCommand(x3.default_pos, x3.kp, x3.kd))
    device.ticking = False
    connection.write(PdCommand(x3.default_pos, 0 * x3.kp, x3.kd))
    with pytest.raises(TendonError, match="MAY STILL BE STIFF"):
        connection.close()


@pytest.mark.parametrize(
    ("name", "shape"),
    [("joint_pos", (27,)), ("motor_current", (1,)), ("motor_pos", (28, 1)), ("imu_quat_w", (3,))],
)
def test_an_array_of_the_wrong_shape_is_a_failed_read(connected, x3, tmp_path, name, shape):
    connection, device = connected
    good = connection.read()
    device.sensors = replace(device.sensors, **{name: np.ones(shape)})
    for _ in range(2):
        assert getattr(connection.read(), name) == pytest.approx(getattr(good, name))
    with pytest.raises(LinkError, match=f"the driver's {name} has the shape"):
        connection.read()

    device.address = str(tmp_path / "another")
    with pytest.raises(LinkError, match=f"the driver's {name} has the shape"):
        HardwareConnection(device, Wiring.identity(28), 2)


def test_only_a_fixed_base_may_leave_its_imu_out(x3, tmp_path):
    device = FakeDevice(x3, tmp_path)
    device.sensors = replace(device.sensors, imu_quat_w=np.empty(0), imu_gyro_b=np.empty(0))
    HardwareConnection(device, Wiring.identity(28), 2).close()
    with pytest.raises(LinkError, match=r"imu_quat_w has the shape \(0,\), and must have 4"):
        HardwareConnection(device, Wiring.identity(28), 2, needs_imu=True)
