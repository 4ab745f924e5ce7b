"""The motor bridge: the only clock, and the only way to the motors.

A tick is `sense`, then any number of `offer`s, then `act`. Requests may come at any time. Each
applied command lists the inputs that led to it, so that a replay can repeat the decisions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tendon_wbc.control.static import StaticStage
from tendon_wbc.math import rotation
from tendon_wbc.robot.calibration import Calibration
from tendon_wbc.safety import guards, input_log
from tendon_wbc.safety.fade import CommandFade, CrossFade
from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.health import HealthMonitor
from tendon_wbc.safety.imu import with_still_imu
from tendon_wbc.safety.limiter import Limiter
from tendon_wbc.safety.preflight import PreflightCheck
from tendon_wbc.safety.supervisor import (
    STIFF_MODES,
    Change,
    Monitored,
    Resynchronise,
    ShutDown,
    Supervisor,
    SupervisorInput,
)
from tendon_wbc.signals import (
    NO_SENSORS,
    PROBE_TICK,
    AppliedCommand,
    BridgeInput,
    Event,
    JointTarget,
    Mode,
    MotorCommand,
    PdCommand,
    PlantState,
    Sensors,
    Source,
    SupervisorStatus,
    ticks,
)


class MotorBridge:
    """Checks each tick's sensors and commands, and makes the one command that the motors get."""

    def __init__(
        self,
        calibration: Calibration,
        run_id: int,
        mode: Mode,
        source: Source,
        has_policy: bool = True,
        preflight: PreflightCheck | None = None,
    ) -> None:
        """Without a policy the robot hangs, and there is no mapping to fall back to."""
        self._has_policy, self.preflight = has_policy, preflight
        self.supervisor = Supervisor(mode, source, has_policy, self._veto, self._can_freeze)
        self.run_id = run_id
        self.tick = PROBE_TICK
        self.acted = True
        self.events: list[Event] = []
        self._calibration = calibration
        self._robot = robot = calibration.robot
        self._limits = robot.description.supervisor
        self._target_name = "joint target" if robot.is_fixed else "policy"
        self._imu_is_rotated = not np.array_equal(robot.imu_mount, rotation.IDENTITY)
        self._health, self._limiter = HealthMonitor(calibration), Limiter(calibration)
        self._check_target = guards.CommandCheck(robot.joints)
        self._check_command = guards.CommandCheck(robot.motors)
        self._feedback, self._static = StaticStage.feedback(calibration), StaticStage(calibration)
        self._hold_command = PdCommand(
            calibration.motor_pos(robot.default_pos),
            calibration.motor_gain(robot.kp),
            calibration.motor_gain(robot.kd),
        )
        self._zeros = np.zeros(len(robot.motors))
        self._sensors: Sensors | None = None
        self._motor_pos = self._hold_command.position
        self._target: JointTarget | None = None
        self._newest_target: JointTarget | None = None
        self._obeyed_target: JointTarget | None = None
        self._offers: dict[Source, PdCommand] = {}
        self._last_command: PdCommand | None = None
        # Only a simulated robot starts active, already in the pose that it will be asked for.
        self._obeyed: tuple[Mode, Source] = ("active" if mode == "active" else "limp", source)
        self._fade: CommandFade | CrossFade | None = None
        self._is_stiffening = False
        """Whether the gains are still rising from zero, in the blend that follows `limp`."""
        self._was_frozen = False
        self._sensed_active = False
        self._ticks_command_late = self._ticks_target_late = 0
        self._inputs: list[BridgeInput] = []
        self._raw_sensors = NO_SENSORS

    def submit(self, request: input_log.Request) -> None:
        """Pass an operator's request to the supervisor. A refusal raises `RefusedError`."""
        self._inputs.append(input_log.logged_request(request))
        self._supervise(request)

    def resynchronise(self, state: Resynchronise, next_tick: int | None = None) -> None:
        """Take over a recorded state, in a replay that lacks the inputs which led to it."""
        self._supervise(state)
        if next_tick is not None:
            self.tick = next_tick - 1
        if self.preflight and state.mode == "active":
            self.preflight.assume_passed()

    def status(self) -> SupervisorStatus:
        state, warnings = self.supervisor.state, self.supervisor.warnings
        return SupervisorStatus(
            self.run_id, self.tick, state.mode, state.source, state.fallback, state.cause, warnings
        )

    def probe(self, sensors: Sensors) -> PlantState:
        """Return a state that tests the graph before a run. Its answers never reach a motor."""
        source = self.supervisor.state.source
        if self._robot.is_fixed:
            sensors = with_still_imu(sensors)
        return PlantState(
            self.run_id, PROBE_TICK, 0, "limp", source, False, sensors, sensors.motor_pos
        )

    def probe_applied(self) -> AppliedCommand:
        """Return a probe for the recorder, in the form of a command that was never applied."""
        servo = PdCommand(self._zeros, self._zeros, self._zeros)
        source = self.supervisor.state.source
        return AppliedCommand(self.run_id, PROBE_TICK, "limp", source, False, servo)

    def sense(
        self, sensors: Sensors, stamp_ns: int, faults: Sequence[Fault] = (), time_ns: int = 0
    ) -> PlantState:
        """Begin the next tick, and return the state that the stages are to answer.

        The driver's IMU values are in the sensor's own frame. `faults` are those found outside the
        bridge, such as a lost connection. `PlantState` explains the two times.
        """
        self.tick, self.acted = self.tick + 1, False
        self._target, self._offers = None, {}
        self._inputs += [*map(input_log.logged_fault, faults), input_log.READING]
        if self._robot.is_fixed:
            sensors = with_still_imu(sensors)
        if cause := guards.sensor_fault(sensors, self._robot):
            sensor_faults = [Fault(FaultKind.INVALID_READING, cause)]
        else:
            raw = self._in_link_frame(sensors) if self._imu_is_rotated else sensors
            sensors, sensor_faults = self._monitor_sensors(raw)
            self._raw_sensors = NO_SENSORS if sensors is raw else raw
            self._sensors, self._motor_pos = sensors, sensors.motor_pos
        self._supervise(Monitored([*faults, *sensor_faults]))
        state = self.supervisor.state
        self._sensed_active = state.mode == "active"
        last_command = self._last_command.position if self._last_command else self._motor_pos
        return PlantState(
            self.run_id,
            self.tick,
            stamp_ns,
            state.mode,
            state.source,
            state.fallback,
            sensors,
            last_command,
            time_ns,
        )

    def offer_target(self, target: JointTarget) -> None:
        """Take the policy's answer, unless it is to another run or tick."""
        if (target.state.run_id, target.state.tick) == (self.run_id, self.tick):
            self._target = self._newest_target = target
            if self.tick != PROBE_TICK:
                self._inputs.append(input_log.TARGET)

    def offer(self, source: Source, command: MotorCommand) -> None:
        """Take a source's answer, unless it is to another run or tick, or comes too late."""
        if not self.acted and (command.run_id, command.tick) == (self.run_id, self.tick):
            self._offers[source] = command.servo
            self._inputs.append(input_log.COMMANDS[source])

    def ready(self) -> bool:
        """Return whether `act` has all that it could use.

        On hardware `hold` waits too, so that the delay measured in preflight includes the stages'.
        """
        state = self.supervisor.state
        if state.mode not in (STIFF_MODES if self.preflight else ("active",)):
            return True
        has_target = not self._has_policy or self._target is not None
        return has_target and (state.source in self._offers or bool(self.internal_mapping()))

    def internal_mapping(self) -> StaticStage | None:
        """Return the mapping in use if the bridge computes it itself, and otherwise None."""
        state = self.supervisor.state
        if state.source == "feedback":
            return self._feedback
        return self._static if state.source == "off" and state.fallback else None

    def act(self) -> AppliedCommand:
        """End the tick, and return its command. One that has not been offered by now is late.

        If no tick is open, as at a shutdown, this makes one that has no reading.
        """
        if self.acted:
            self.tick += 1
        wanted = self._active_command() if self.supervisor.state.mode == "active" else None
        mode, source = self.supervisor.state.mode, self.supervisor.state.source
        late = wanted is None and mode == "active"
        if mode == "hold":
            pose = self.preflight.hold_pose() if self.preflight else self._robot.default_pos
            wanted = replace(self._hold_command, position=self._calibration.motor_pos(pose))
        if mode != "active":
            self._ticks_command_late = self._ticks_target_late = 0

        if self.supervisor.state.frozen:
            # The set point leads each motor by what its load needs. Holding the measured angle
            # instead would take that torque away, and the load would sag.
            servo = self._repeated_command()
            self._was_frozen = True
        elif mode not in STIFF_MODES:
            kd = self._hold_command.kd if mode == "fault" else self._zeros
            servo = PdCommand(self._calibration.clip(self._motor_pos), self._zeros, kd)
            self._obeyed = (mode, source)
        elif wanted is None:
            servo = self._repeated_command()
        else:
            servo = self._limited(wanted, mode, source)
        self._last_command, self.acted = servo, True
        inputs, raw_sensors = self._inputs, self._raw_sensors
        self._inputs, self._raw_sensors = [], NO_SENSORS
        return AppliedCommand(
            self.run_id, self.tick, mode, source, late, servo, inputs, raw_sensors
        )

    def shut_down(self) -> AppliedCommand:
        """Return a command that only damps. It ends the open tick, or else takes a new one."""
        self.submit(ShutDown())
        return self.act()

    def _repeated_command(self) -> PdCommand:
        return self._last_command or replace(self._hold_command, position=self._motor_pos)

    def _can_freeze(self) -> bool:
        """Return whether the robot asks to hold on a fault, and the last command can carry it."""
        has_full_gains = self._obeyed[0] in STIFF_MODES and not self._is_stiffening
        return self._robot.description.on_fault == "hold" and has_full_gains

    def _supervise(self, event: SupervisorInput) -> None:
        if changes := self.supervisor.update(event):
            self._add_events(changes)

    def _veto(self, before: Mode, mode: Mode, source: Source) -> str | None:
        """Return why a mode cannot be entered. One that would trip at once is refused."""
        if self.preflight and (reason := self.preflight.veto(before, mode, source)):
            return reason
        if (before, mode) == ("limp", "hold") and self._sensors:
            fault = self._health.imminent_trip(self._sensors)
            return None if fault is None else f"not while this lasts: {fault.message}"
        if (before, mode) == ("hold", "active") and self._has_policy:
            target = self._newest_target
            if target is None or self.tick - target.state.tick > self._limits.late_ticks + 1:
                if self._robot.is_fixed:
                    return "no joint target arrives"
                return "the policy does not answer"
            if cause := self._check_target(target):
                return f"{self._target_name}: {cause}"
        return None

    def _in_link_frame(self, sensors: Sensors) -> Sensors:
        """Return the sensors with the IMU's values turned from its own frame into its link's."""
        mount = self._robot.imu_mount
        return replace(
            sensors,
            imu_quat_w=rotation.multiply(sensors.imu_quat_w, rotation.inverse(mount)),
            imu_gyro_b=rotation.rotate(mount, sensors.imu_gyro_b),
        )

    def _monitor_sensors(self, sensors: Sensors) -> tuple[Sensors, list[Fault]]:
        """Return the sensors as the stages are to see them, and the faults that they show."""
        mode, frozen = self.supervisor.state.mode, self.supervisor.state.frozen
        if self.preflight and frozen:
            self.preflight.interrupt()
        elif self.preflight:
            fault = self.preflight.update(mode, sensors, self._last_command)
            self._add_events(self.preflight.notes)
            self.preflight.notes.clear()
            if fault:
                return sensors, [fault]
        if mode not in STIFF_MODES and not frozen:
            self._health.update_without_stiffness()
            return sensors, []
        return self._health.update(sensors, (self._last_command or self._hold_command).position)

    def _active_command(self) -> PdCommand | None:
        """Return the command of the source in use, or of its fallback, or None if there is none."""
        target, source = self._target, self.supervisor.state.source
        if not self._sensed_active:
            return None  # The stages have yet to see that they are in control.
        offered = self._offers.get(source)
        self._ticks_command_late = 0 if self.ready() else self._ticks_command_late + 1
        lost = self._ticks_command_late > self._limits.late_ticks

        if not self._has_policy:
            cause = self._check_command(offered) if offered else None
            if cause or lost:
                message = f"excitation: {cause or 'lost'}"
                self._supervise(Fault(FaultKind.HANGING_EXCITATION_FAILED, message))
            return offered
        self._ticks_target_late = 0 if target else self._ticks_target_late + 1
        if target is None:
            if self._ticks_target_late > self._limits.late_ticks:
                self._supervise(Fault(FaultKind.POLICY_FAILED, f"{self._target_name}: lost"))
            return None
        if cause := self._check_target(target):
            self._supervise(Fault(FaultKind.POLICY_FAILED, f"{self._target_name}: {cause}"))
            return None

        if mapping := self.internal_mapping():
            return mapping.step(target).servo
        if offered is None and not lost:
            return None
        feedback = self._feedback_command()
        cause = "lost"
        if offered:
            cause = self._check_command(offered)
            cause = cause or guards.mapper_fault(offered, feedback, self._calibration)
        if cause:
            self._supervise(Fault(FaultKind.MAPPING_FAILED, f"mapping {source}: {cause}"))
            self._ticks_command_late = 0
            return feedback
        return offered

    def _feedback_command(self) -> PdCommand:
        assert self._target
        return self._feedback.step(self._target).servo

    def _limited(self, wanted: PdCommand, mode: Mode, source: Source) -> PdCommand:
        """Return the command within its limits, and blended if the mode or the source is new."""
        obeyed_mode, obeyed_source = self._obeyed
        last = self._last_command
        if obeyed_mode not in STIFF_MODES:
            last = PdCommand(self._motor_pos, self._zeros, self._zeros)
            self._is_stiffening = True
        blend_ticks = ticks(self._limits.blend_seconds)
        if self._fade and self._robot.is_fixed:
            # It may still have far to go to the default pose, and a new blend must not hurry it.
            blend_ticks = max(blend_ticks, self._fade.ticks_left)
        if last and (mode != obeyed_mode or self._was_frozen):
            # A frozen command may be far from the default pose, so it is left as slowly as `limp`.
            is_slow = mode == "hold" or self._was_frozen
            self._fade = CommandFade(
                last, ticks(self._limits.hold_seconds) if is_slow else blend_ticks
            )
            self._was_frozen = False
        elif last and mode == "active" and source != obeyed_source:
            if self._fade and self._obeyed_target:
                last_feedback = self._feedback.step(self._obeyed_target).servo
                self._fade = CrossFade(last, last_feedback, self._feedback_command, blend_ticks)
            else:
                self._fade = CommandFade(last, blend_ticks)
        self._obeyed, self._obeyed_target = (mode, source), self._target
        if self._fade:
            wanted = self._fade.apply(wanted)
            if self._fade.ticks_left <= 0:
                self._fade, self._is_stiffening = None, False
        before = last.position if last else self._motor_pos
        return self._limiter.apply(wanted, before, self._motor_pos)

    def _add_events(self, changes: Iterable[Change]) -> None:
        """Make an event of each change, at the first tick that it affects."""
        tick = self.tick + 1 if self.acted else self.tick
        self.events += [Event(self.run_id, tick, kind, detail) for kind, detail in changes]
