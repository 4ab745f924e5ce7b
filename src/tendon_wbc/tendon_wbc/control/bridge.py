"""The motor bridge: the only clock, and the only way to the motors.

A tick is `sense`, then any number of `offer`s, then `act`.
"""

from dataclasses import replace

import numpy as np

from tendon_wbc import rotation
from tendon_wbc.control import guards
from tendon_wbc.control.checkout import Checkout
from tendon_wbc.control.fade import Fade
from tendon_wbc.control.health import Health
from tendon_wbc.control.limiter import Limiter
from tendon_wbc.control.static import StaticStage
from tendon_wbc.control.supervisor import Supervisor
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.signals import (
    PROBE_TICK,
    AppliedCommand,
    Event,
    JointTarget,
    Mode,
    MotorCommand,
    PlantState,
    Sensors,
    Servo,
    Source,
    ticks,
)


class MotorBridge:
    def __init__(
        self,
        calibration: Calibration,
        run_id: int,
        mode: Mode,
        source: Source,
        policy: bool = True,
        checkout: Checkout | None = None,
    ) -> None:
        """Without a `policy` the robot hangs, and there is no mapping to fall back to."""
        self._policy, self.checkout = policy, checkout
        self.supervisor = Supervisor(mode, source, checkout.veto if checkout else lambda *_: None)
        self.run_id = run_id
        self.tick = PROBE_TICK
        self.acted = True
        self.events: list[Event] = []
        self._calibration = calibration
        self._robot = robot = calibration.robot
        self._limits = robot.description.supervisor
        self._mounted = not np.array_equal(robot.imu_mount, rotation.IDENTITY)
        self._health, self._limiter = Health(calibration), Limiter(calibration)
        self._bad_target = guards.CommandCheck(robot.joints)
        self._bad_command = guards.CommandCheck(robot.motors)
        self._feedback, self._plain = StaticStage.feedback(calibration), StaticStage(calibration)
        self._hold = Servo(
            calibration.motor_pos(robot.default_pos),
            calibration.motor_gain(robot.kp),
            calibration.motor_gain(robot.kd),
        )
        self._zeros = np.zeros(len(robot.motors))
        self._motor_pos = self._hold.position
        self._target: JointTarget | None = None
        self._offers: dict[Source, Servo] = {}
        self._last: Servo | None = None
        # Only a simulated robot starts active, already in the pose that it will be asked for.
        self._obeyed: tuple[Mode, Source] = ("active" if mode == "active" else "limp", source)
        self._fade: Fade | None = None
        self._sensed_active = False
        self._late = self._late_target = 0

    def probe(self, sensors: Sensors) -> PlantState:
        """A state that the stages answer, and that starts nothing."""
        source = self.supervisor.source
        return PlantState(
            self.run_id, PROBE_TICK, 0, "limp", source, False, sensors, sensors.motor_pos
        )

    def probe_applied(self) -> AppliedCommand:
        """The same for the recorder. It was not applied."""
        servo = Servo(self._zeros, self._zeros, self._zeros)
        return AppliedCommand(self.run_id, PROBE_TICK, "limp", self.supervisor.source, False, servo)

    def sense(self, sensors: Sensors, stamp_ns: int) -> PlantState:
        """Begins the next tick. The driver's IMU values are in the sensor's own frame."""
        supervisor = self.supervisor
        self._note_changes(self.tick + 1)
        self.tick, self.acted = self.tick + 1, False
        self._target, self._offers = None, {}
        if cause := guards.bad_sensors(sensors, self._robot):
            supervisor.trip(cause)
        else:
            sensors = self._examined(self._unmounted(sensors) if self._mounted else sensors)
            self._motor_pos = sensors.motor_pos
        self._sensed_active = supervisor.mode == "active"
        last = self._last.position if self._last else self._motor_pos
        mode, source, fallback = supervisor.mode, supervisor.source, supervisor.fallback
        return PlantState(self.run_id, self.tick, stamp_ns, mode, source, fallback, sensors, last)

    def offer_target(self, target: JointTarget) -> None:
        if (target.state.run_id, target.state.tick) == (self.run_id, self.tick):
            self._target = target

    def offer(self, source: Source, command: MotorCommand) -> None:
        """An answer to any other run or tick has expired, and is dropped."""
        if (command.run_id, command.tick) == (self.run_id, self.tick):
            self._offers[source] = command.servo

    def ready(self) -> bool:
        """Whether `act` has all that it could use.

        A hold on hardware waits as `active` does, so that the delay it finds includes the stages'.
        """
        if self.supervisor.mode not in (("hold", "active") if self.checkout else ("active",)):
            return True
        has_target = not self._policy or self._target is not None
        return has_target and (self.supervisor.source in self._offers or bool(self.own_mapping()))

    def own_mapping(self) -> StaticStage | None:
        """The mapping in use, if it is computed here, where no other process can be lost."""
        if self.supervisor.source == "feedback":
            return self._feedback
        return self._plain if self.supervisor.source == "off" and self.supervisor.fallback else None

    def act(self) -> AppliedCommand:
        """Ends the tick. A command that has not been offered by now is late."""
        supervisor = self.supervisor
        wanted = self._active() if supervisor.mode == "active" else None
        late = wanted is None and supervisor.mode == "active"
        if supervisor.mode == "hold":
            pose = self.checkout.hold_pose() if self.checkout else self._robot.default_pos
            wanted = replace(self._hold, position=self._calibration.motor_pos(pose))
        if supervisor.mode != "active":
            self._late = self._late_target = 0

        if supervisor.mode in ("limp", "fault"):
            kd = self._hold.kd if supervisor.mode == "fault" else self._zeros
            servo = Servo(self._calibration.clip(self._motor_pos), self._zeros, kd)
            self._obeyed = (supervisor.mode, supervisor.source)
        elif wanted is None:
            servo = self._last or replace(self._hold, position=self._motor_pos)
        else:
            servo = self._limited(wanted)
        self._last, self.acted = servo, True
        self._note_changes(self.tick)
        return AppliedCommand(
            self.run_id, self.tick, supervisor.mode, supervisor.source, late, servo
        )

    def shut_down(self) -> AppliedCommand:
        """Damping, as the answer to the open tick or in one more, with no need of the stages."""
        self.supervisor.shut_down()
        self.tick += self.acted
        return self.act()

    def _unmounted(self, sensors: Sensors) -> Sensors:
        mount = self._robot.imu_mount
        return replace(
            sensors,
            imu_quat_w=rotation.multiply(sensors.imu_quat_w, rotation.inverse(mount)),
            imu_gyro_b=rotation.rotate(mount, sensors.imu_gyro_b),
        )

    def _examined(self, sensors: Sensors) -> Sensors:
        """Answers what they say of the robot, and gives them as the stages are to see them."""
        supervisor = self.supervisor
        before, supervisor.concern = supervisor.concern, None
        if self.checkout:
            if cause := self.checkout.watch(supervisor.mode, sensors, self._last):
                supervisor.trip(cause)
            supervisor.changes += self.checkout.notes
            self.checkout.notes.clear()
        if supervisor.mode not in ("hold", "active"):
            self._health.rest()
            return sensors
        sensors, found = self._health.watch(sensors, (self._last or self._hold).position)
        if found and found.response == "damp":
            supervisor.trip(found.cause)
        elif found:
            supervisor.concern = found.cause
            if not self._policy:
                supervisor.hold_back(found.cause, is_new=before is None)
            elif found.response == "stand on OFF":
                supervisor.fall_back(found.cause, "off")
            else:
                source = supervisor.source
                supervisor.fall_back(found.cause, "feedback" if source == "excitation" else source)
        return sensors

    def _active(self) -> Servo | None:
        """The obeyed source's command, or a graded response to its absence."""
        supervisor, target = self.supervisor, self._target
        source = supervisor.source
        if not self._sensed_active:
            return None  # The stages have yet to see that they are in control.
        offered = self._offers.get(source)
        self._late = 0 if self.ready() else self._late + 1
        lost = self._late > self._limits.late_ticks

        if not self._policy:
            cause = self._bad_command(offered) if offered else None
            if cause or lost:
                supervisor.trip(f"excitation: {cause or 'lost'}")
            return offered
        self._late_target = 0 if target else self._late_target + 1
        if target is None:
            if self._late_target > self._limits.late_ticks:
                supervisor.trip("policy: lost")
            return None
        if cause := self._bad_target(target):
            supervisor.trip(f"policy: {cause}")
            return None

        if own := self.own_mapping():
            return own.step(target).servo
        if offered is None and not lost:
            return None
        feedback = self._feedback.step(target).servo
        cause = "lost"
        if offered:
            cause = self._bad_command(offered)
            cause = cause or guards.out_of_bounds(offered, feedback, self._calibration)
        if cause:
            supervisor.fall_back(f"mapping {source}: {cause}", "feedback")
            self._late = 0
            return feedback
        return offered

    def _limited(self, wanted: Servo) -> Servo:
        """Blended from what was last sent, if the mode or the source is new."""
        mode, source = self.supervisor.mode, self.supervisor.source
        changed = mode != self._obeyed[0] or (mode == "active" and source != self._obeyed[1])
        slack = self._obeyed[0] in ("limp", "fault")
        last = Servo(self._motor_pos, self._zeros, self._zeros) if slack else self._last
        if changed and last:
            seconds = self._limits.hold_seconds if mode == "hold" else self._limits.blend_seconds
            self._fade = Fade(last, ticks(seconds))
        self._obeyed = (mode, source)
        servo = self._fade.apply(wanted) if self._fade else wanted
        before = last.position if last else self._motor_pos
        return self._limiter.apply(servo, before, self._motor_pos)

    def _note_changes(self, tick: int) -> None:
        if changes := self.supervisor.changes:
            self.events += [Event(self.run_id, tick, kind, detail) for kind, detail in changes]
            changes.clear()
