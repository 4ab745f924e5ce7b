"""The node `motor_bridge`: the robot's side of the graph.

It first sends probes until every stage and the recorder have answered. Then each tick begins on a
steady timer or, in lockstep, as soon as every stage has answered the last.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType

from tendon_wbc import priority
from tendon_wbc.cli import text
from tendon_wbc.errors import InputError
from tendon_wbc.plant.driver import Driver
from tendon_wbc.runtime.config import RunConfig, resolve
from tendon_wbc.runtime.hardware import connect
from tendon_wbc.runtime.interrupt import SUSPEND_AND_QUIT, stop_requests
from tendon_wbc.runtime.rehearsal_gate import RehearsalGate
from tendon_wbc.runtime.run import Run, RunResult, new_run_id
from tendon_wbc.signals import PERIOD_NS, PERIOD_S, PROBE_TICK, PlantState, ticks
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import StageWiring
from tendon_wbc_ros.interfaces.controls import OperatorControls
from tendon_wbc_ros.interfaces.diagnostics import Diagnostics
from tendon_wbc_ros.interfaces.standard_topics import StandardTopics
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import GraphNode
from tendon_wbc_ros.settings import BRIDGE, BridgeParameters, GraphSettings
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.graph_monitor import GraphMonitor
from tendon_wbc_ros.transport.network import claim_namespace
from tendon_wbc_ros.transport.readiness import LAST_DELIVERY_NS, PROBE_EVERY_NS, ReadinessBarrier
from tendon_wbc_ros.transport.reporting import EventPublisher, TimingPublisher

MONITOR_EVERY_TICKS = ticks(0.5)


class MotorBridgeNode(GraphNode[BridgeParameters]):
    """Publishes the robot's state, and gives the motors the command that the supervisor allows.

    It loads no network. Once it has stopped, `result` and `summary` tell how the run went.
    """

    NAME = BRIDGE
    WRITABLE = frozenset({"mapping"})

    def __init__(
        self,
        graph_settings: GraphSettings | None = None,
        clock_ns: Callable[[], int] = time.monotonic_ns,
        keep_frames: bool = False,
    ) -> None:
        super().__init__(graph_settings)
        settings, self._clock_ns = self.settings, clock_ns
        self.real_time_priority = 0 if settings.lockstep else priority.SUPERVISOR
        self._closing = ExitStack()
        self._got_suspend_or_quit: Callable[[], bool] = lambda: False
        namespace_lock = claim_namespace(self.get_namespace(), self.context.get_domain_id())
        self._closing.enter_context(namespace_lock)
        config = resolve(settings, has_external_mapper=settings.mapper_node is not None)
        run_id = settings.run_id or new_run_id()
        self.run = Run(config, self._open_driver(config), run_id, settings.once, keep_frames)
        self._bridge = self.run.bridge
        self.result: RunResult | None = None
        self.summary: dict[str, Any] | None = None

        self._create_outputs(config)
        self._create_inputs(config)
        # The probe reads a separate simulator, so that the run's own noise sequence is unchanged.
        probed_driver = self.run.driver if settings.hardware else config.build_simulated_robot()
        self._probe = self._bridge.probe(probed_driver.read())
        self._state: PlantState | None = None
        self._tick_began_ns = self._published_ns = self._stopped_ns = self._clock_ns()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(PERIOD_S, self._on_timer, clock=steady)

    def priority_was_refused(self) -> None:
        if self.settings.hardware:
            self.get_logger().warning("no real-time priority: raise this user's `rtprio` limit")

    def stop(self) -> None:
        self.done = True
        self._timer.cancel()
        self.result, timer = self.run.result(), self._timing.timer
        self.summary = asdict(self.result) | {
            "latency_ms": timer.latency_ms(),
            "missed_deadlines": timer.missed_deadlines,
            "jitter_ms": timer.jitter_ms(),
        }
        self._applied_publisher.publish(self.run.shut_down())
        self._timing.publish_if_due(self._bridge.run_id, self._bridge.tick, min_ticks=1)
        self._events.drain(self._bridge.events)
        self._stopped_ns = self._clock_ns()

    def lingers(self) -> bool:
        return self._clock_ns() - self._stopped_ns < LAST_DELIVERY_NS

    def close(self) -> None:
        self._closing.close()

    def _open_driver(self, config: RunConfig) -> Driver:
        settings, reference = self.settings, config.reference
        if not settings.hardware:
            return config.build_simulated_robot()
        # Loaded excitation plays its clips without a request, so they are rehearsed here.
        if settings.loaded and reference:
            RehearsalGate(settings, reference).require_passed(reference.playlist_paths, "feedback")
        self._got_suspend_or_quit = self._closing.enter_context(stop_requests(SUSPEND_AND_QUIT))
        connection = self._closing.enter_context(closing(connect(settings, config.calibration)))
        if settings.lockstep and not connection.lockstep:
            raise InputError("lockstep needs a robot that waits: `tendon serve --lockstep`")
        return connection

    def _create_outputs(self, config: RunConfig) -> None:
        self._state_publisher = wire.TickPublisher(self, topics.STATE)
        self._applied_publisher = wire.TickPublisher(self, topics.APPLIED)
        self._events = EventPublisher(self)
        self._timing = TimingPublisher(self, paced=not self.settings.lockstep)
        self._standard_topics = StandardTopics(self, config.kinematics, self.settings.lockstep)
        self._diagnostics = Diagnostics(self, config.calibration, self._timing.timer)
        wire.TickPublisher(self, topics.RUN_INFO).publish(config.run_info(self._bridge.run_id))

    def _create_inputs(self, config: RunConfig) -> None:
        OperatorControls(self, self._bridge, config.sources)
        stages = topics.stages(config.sources)
        self._polled_reference: wire.TickSubscriber[Any] | None = None
        for wiring in stages:
            callback = partial(self._on_answer, wiring)
            subscriber = wire.TickSubscriber(self, wiring.output, callback, self._bridge.run_id)
            if wiring.output is topics.REFERENCE and not self.settings.lockstep:
                # The reference is only scored, which can wait until no stage needs the processor.
                self._polled_reference = subscriber
                self.polled.append(subscriber.subscription)
        names = [wiring.output.name for wiring in stages]
        self._barrier = ReadinessBarrier(self, names, bool(self.settings.record), self._clock_ns)
        self._graph_monitor = GraphMonitor(self, [topics.STATE.name, *names])

    def _on_timer(self) -> None:
        self.done |= self._got_suspend_or_quit()
        if self.done:
            return
        if self._polled_reference:
            self._polled_reference.poll()
        if self._state is None:
            self._wait_for_graph()
        elif self.settings.lockstep:
            self._barrier.require_in_time()
        elif self._tick_has_had_time():
            self._end_tick()

    def _tick_has_had_time(self) -> bool:
        """Return whether the tick has lasted long enough to end.

        After a stall, the timer fires several times in quick succession. An unanswered tick, and
        any tick on hardware, must still last half a period.
        """
        if not self._bridge.acted:
            return self._clock_ns() - self._published_ns > PERIOD_NS / 2
        return not self.settings.hardware or self._clock_ns() - self._tick_began_ns > PERIOD_NS / 2

    def _wait_for_graph(self) -> None:
        if not self._barrier.silent:
            self.get_logger().info("every stage has answered: running")
            self._begin_tick()
        elif self._clock_ns() - self._published_ns > PROBE_EVERY_NS:
            self._barrier.require_in_time()
            self._published_ns = self._clock_ns()
            self._state_publisher.publish(self._probe)
            self._applied_publisher.publish(self._bridge.probe_applied())

    def _begin_tick(self) -> None:
        self._barrier.expect(self._bridge.tick + 1)
        self._tick_began_ns = self._clock_ns()
        sensors, faults = self.run.read()
        if not self.settings.hardware:  # The time spent reading a simulator is not latency.
            self._tick_began_ns = self._clock_ns()
        if self.settings.lockstep:
            stamp_ns = time_ns = self.run.ticks * PERIOD_NS
        else:
            stamp_ns, time_ns = self._tick_began_ns, time.time_ns()
        faults += self._graph_monitor.faults
        self._state = self._bridge.sense(sensors, stamp_ns, faults, time_ns)
        self._state_publisher.publish(self._state)
        self._published_ns = self._clock_ns()
        if self._bridge.ready():
            self._act()

    def _on_answer(self, wiring: StageWiring, answer: Any) -> None:
        """Pass on a stage's output, and act once the bridge has what it needs.

        In lockstep, the last answer to a tick also begins the next tick.
        """
        if wiring.source:
            self._bridge.offer(wiring.source, answer)
        elif wiring.output is topics.TARGET:
            self._bridge.offer_target(answer)
        elif self.summary is None:  # It is the reference, and the run has not stopped.
            self.run.score(answer)
        tick = answer.tick if wiring.source else answer.state.tick
        if tick != PROBE_TICK:
            self._standard_topics.keep(wiring.output, answer)
        if self.done or tick != self._bridge.tick:
            return
        self._barrier.silent.discard(wiring.output.name)
        if self._state is None:
            return
        if not self._bridge.acted and self._bridge.ready():
            self._act()
        if self.settings.lockstep and not self._barrier.silent:
            self._end_tick()

    def _act(self) -> None:
        timer = self._timing.timer
        if not self._bridge.ready():
            timer.missed_deadlines += 1
        applied = self.run.act()
        was_answered = applied.mode == "active" and not applied.late
        timer.tick(self._tick_began_ns, self._clock_ns() if was_answered else None)
        self._applied_publisher.publish(applied)
        self._standard_topics.keep(topics.APPLIED, applied)
        self._events.drain(self._bridge.events)

    def _end_tick(self) -> None:
        state = self._state
        assert state
        if not self._bridge.acted:
            self._act()
        if state.tick % MONITOR_EVERY_TICKS == 0:
            self._graph_monitor.update(self._clock_ns(), self._barrier.recorder_heard_ns)
        self._standard_topics.publish(state)
        self._diagnostics.publish(state, self._bridge.status())
        self._timing.publish_if_due(state.run_id, state.tick)
        if self.run.is_over():
            self.done = True
        else:
            self.run.driver.advance()
            self._begin_tick()


class LaunchedMotorBridgeNode(MotorBridgeNode):
    """The bridge in a process of its own, where it must log the result of a simulated run."""

    def close(self) -> None:
        super().close()
        if self.summary and self.summary["ticks"] and not self.settings.hardware:
            for line in text.run_report(self.summary).splitlines():
                self.get_logger().info(line)


def main() -> int:
    return process.run_alone(LaunchedMotorBridgeNode)
