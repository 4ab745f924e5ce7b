"""The robot's side of the graph: plant_state out, motor commands in.

It first sends probes until every stage and the recorder have answered. Then each tick begins on a
steady timer or, in lockstep, as soon as the last has been answered by everyone.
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
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.clip_rehearsal import require_rehearsed
from tendon_wbc.runtime.interrupt import SUSPEND_AND_QUIT, stop_requests
from tendon_wbc.runtime.run import Run, RunResult, new_run_id
from tendon_wbc.signals import (
    PERIOD_NS,
    PERIOD_S,
    JointTarget,
    MotorCommand,
    PlantState,
    ReferenceCommand,
    Source,
    ticks,
)
from tendon_wbc.transport import topics
from tendon_wbc.transport.topics import Topic
from tendon_wbc_ros.graph import BRIDGE, GraphSettings, claim_namespace
from tendon_wbc_ros.interfaces import controls
from tendon_wbc_ros.interfaces.diagnostics import Diagnostics
from tendon_wbc_ros.interfaces.standard_topics import StandardTopics
from tendon_wbc_ros.nodes import process
from tendon_wbc_ros.nodes.base import EventPublisher, GraphNode, TimingPublisher
from tendon_wbc_ros.transport import wire
from tendon_wbc_ros.transport.graph_monitor import GraphMonitor
from tendon_wbc_ros.transport.readiness import LAST_DELIVERY_NS, PROBE_EVERY_NS, ReadinessBarrier

LOOK_TICKS = ticks(0.5)


class MotorBridgeNode(GraphNode):
    NAME = BRIDGE
    LIVE = frozenset({"mapping"})
    PRIORITY = priority.SUPERVISOR

    def __init__(
        self,
        settings: GraphSettings | None = None,
        clock_ns: Callable[[], int] = time.monotonic_ns,
        keep_frames: bool = False,
    ) -> None:
        super().__init__(settings)
        self._clock_ns = clock_ns
        self._closing = ExitStack()
        self._suspend_or_quit: Callable[[], bool] = lambda: False
        claimed = claim_namespace(self.get_namespace(), self.context.get_domain_id())
        self._closing.enter_context(claimed)
        assembly, lockstep = self.assemble(), self.settings.lockstep
        run_id = self.settings.run_id or new_run_id()
        self.run = Run(assembly, self._driver(assembly), run_id, self.settings.once, keep_frames)
        self._bridge = self.run.bridge
        self._timing = TimingPublisher(self, paced=not lockstep)
        self._stopwatch = self._timing.stopwatch
        self.result: RunResult | None = None
        self.summary: dict[str, Any] | None = None

        self._publish_state = wire.TickPublisher(self, topics.STATE)
        self._publish_applied = wire.TickPublisher(self, topics.APPLIED)
        self._events = EventPublisher(self)
        self._standard = StandardTopics(self, assembly.robot, lockstep)
        supervisor = self._bridge.supervisor
        self._diagnostics = Diagnostics(self, assembly.calibration, supervisor, self._stopwatch)
        self._publish_info = wire.TickPublisher(self, topics.RUN_INFO)
        self._publish_info(assembly.run_info(run_id))
        controls.serve(self, self._bridge, assembly.sources)

        inputs: dict[Topic[Any], Callable[[Any], None]] = {
            topics.COMMANDS[source]: partial(self._on_command, source)
            for source in assembly.sources
        }
        if self.settings.runs_policy:
            inputs |= {topics.REFERENCE: self._on_reference, topics.TARGET: self._on_target}
        inlets = {
            topic: wire.TickSubscriber(self, topic, hear, run_id) for topic, hear in inputs.items()
        }
        # The reference is only judged, which can wait until no stage needs the processor.
        self._late_inlet = None if lockstep else inlets.get(topics.REFERENCE)
        if self._late_inlet:
            self.polled.append(self._late_inlet.subscription)
        names = [topic.name for topic in inputs]
        self._roll = ReadinessBarrier(self, names, bool(self.settings.record), clock_ns)
        self._graph_monitor = GraphMonitor(self, [topics.STATE.name, *names])

        # A reading of the simulator's own would use up some of its noise.
        probed = self.run.driver if self.settings.hardware else assembly.driver()
        self._probe = self._bridge.probe(probed.read())
        self._state: PlantState | None = None
        self._sent_ns = self._published_ns = self._stopped_ns = self._clock_ns()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(PERIOD_S, self._on_timer, clock=steady)

    def _driver(self, assembly: Assembly) -> Driver:
        if not self.settings.hardware:
            return assembly.driver()
        if self.settings.loaded:  # No other run on hardware plays clips that nobody asks for.
            require_rehearsed(assembly, assembly.playlist_paths, "feedback")
        self._suspend_or_quit = self._closing.enter_context(stop_requests(SUSPEND_AND_QUIT))
        link = self._closing.enter_context(closing(assembly.connect()))
        if self.settings.lockstep and not link.lockstep:
            raise InputError("lockstep needs a robot that waits: `tendon serve --lockstep`")
        return link

    def _on_timer(self) -> None:
        self.done |= self._suspend_or_quit()
        if self.done:
            return
        if self._late_inlet:
            self._late_inlet.poll()
        if self._state is None:
            self._wait_for_graph()
        elif not self.settings.lockstep:
            if self._has_had_time():
                self._end_tick()
        else:
            self._roll.require_in_time()

    def _has_had_time(self) -> bool:
        """After a stall the timer's events come in a burst, too fast for a stage or a robot."""
        if not self._bridge.acted:
            return self._clock_ns() - self._published_ns > PERIOD_NS / 2
        return not self.settings.hardware or self._clock_ns() - self._sent_ns > PERIOD_NS / 2

    def _wait_for_graph(self) -> None:
        if not self._roll.silent:
            self.get_logger().info("every stage has answered: running")
            self._begin_tick()
        elif self._clock_ns() - self._sent_ns > PROBE_EVERY_NS:
            self._roll.require_in_time()
            self._sent_ns = self._clock_ns()
            self._publish_state(self._probe)
            self._publish_applied(self._bridge.probe_applied())

    def _begin_tick(self) -> None:
        """A simulator's reading is part of its physics, and so not of the latency."""
        self._roll.ask(self._bridge.tick + 1)
        self._sent_ns = self._clock_ns()
        sensors, faults = self.run.read()
        if not self.settings.hardware:
            self._sent_ns = self._clock_ns()
        stamp_ns = self.run.ticks * PERIOD_NS if self.settings.lockstep else self._sent_ns
        self._state = self._bridge.sense(sensors, stamp_ns, faults + self._graph_monitor.faults)
        self._publish_state(self._state)
        self._published_ns = self._clock_ns()
        if self._bridge.ready():
            self._act()

    def _on_reference(self, command: ReferenceCommand) -> None:
        if self.summary is None:
            self.run.watch(command)
        self._heard(topics.REFERENCE.name, command.state)

    def _on_target(self, target: JointTarget) -> None:
        self._bridge.offer_target(target)
        self._heard(topics.TARGET.name, target.state)

    def _on_command(self, source: Source, command: MotorCommand) -> None:
        self._bridge.offer(source, command)
        self._heard(topics.COMMANDS[source].name, command)

    def _heard(self, topic: str, stamped: PlantState | MotorCommand) -> None:
        if self.done or (stamped.run_id, stamped.tick) != (self._bridge.run_id, self._bridge.tick):
            return
        self._roll.silent.discard(topic)
        if self._state is None:
            return
        if not self._bridge.acted and self._bridge.ready():
            self._act()
        if self.settings.lockstep and not self._roll.silent:
            self._end_tick()

    def _act(self) -> None:
        self._stopwatch.missed_deadlines += not self._bridge.ready()
        applied = self.run.act()
        answered = applied.mode == "active" and not applied.late
        self._stopwatch.tick(self._sent_ns, self._clock_ns() if answered else None)
        self._publish_applied(applied)
        self._events.drain(self._bridge.events)

    def _end_tick(self) -> None:
        state = self._state
        assert state
        if not self._bridge.acted:
            self._act()
        if state.tick % LOOK_TICKS == 0:
            self._graph_monitor.update(self._clock_ns(), self._roll.recorder_heard_ns)
        self._standard.publish(state)
        self._diagnostics.publish(state)
        self._timing.publish(state.run_id, state.tick)
        if self.run.over():
            self.done = True
        else:
            self.run.driver.advance()
            self._begin_tick()

    def stop(self) -> None:
        self.done = True
        self._timer.cancel()
        self.result = self.run.result()
        self.summary = asdict(self.result) | {
            "latency_ms": self._stopwatch.latency_ms(),
            "missed_deadlines": self._stopwatch.missed_deadlines,
            "jitter_ms": self._stopwatch.jitter_ms(),
        }
        self._publish_applied(self.run.shut_down())
        self._timing.publish(self._bridge.run_id, self._bridge.tick, at_least=1)
        self._events.drain(self._bridge.events)
        self._stopped_ns = self._clock_ns()

    def lingers(self) -> bool:
        return self._clock_ns() - self._stopped_ns < LAST_DELIVERY_NS

    def close(self) -> None:
        self._closing.close()


class LaunchedMotorBridgeNode(MotorBridgeNode):
    """Under `ros2 launch` nobody else is there to print the result."""

    def close(self) -> None:
        super().close()
        if self.summary and self.summary["ticks"] and not self.settings.hardware:
            for line in text.run(self.summary).splitlines():
                self.get_logger().info(line)


def main() -> int:
    return process.run_alone(LaunchedMotorBridgeNode)
