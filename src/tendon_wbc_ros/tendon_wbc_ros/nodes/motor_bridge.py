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
from std_msgs.msg import Empty

from tendon_wbc.cli import text
from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.locks import claim_name
from tendon_wbc.plant.driver import Driver
from tendon_wbc.recording import topics
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.run import Result, Run, new_run_id
from tendon_wbc.signals import (
    PERIOD_NS,
    PERIOD_S,
    JointTarget,
    MotorCommand,
    PlantState,
    ReferenceCommand,
    Source,
)
from tendon_wbc_ros import controls, process, wire
from tendon_wbc_ros.graph import BRIDGE, GraphSettings
from tendon_wbc_ros.node import EventOutlet, GraphNode
from tendon_wbc_ros.standard_topics import StandardTopics
from tendon_wbc_ros.timing import Timing

START_TIMEOUT_S = 60.0
LOCKSTEP_TIMEOUT_S = 10.0
PROBE_EVERY_NS = 100_000_000
FAREWELL_NS = 200_000_000
"""Time for the last, damping command to be delivered."""


class MotorBridge(GraphNode):
    NAME = BRIDGE
    LIVE = frozenset({"mapping"})

    def __init__(
        self,
        settings: GraphSettings | None = None,
        clock_ns: Callable[[], int] = time.monotonic_ns,
        keep_frames: bool = False,
    ) -> None:
        super().__init__(settings)
        self._clock_ns = clock_ns
        where = f"the namespace {self.get_namespace()} of ROS domain {self.context.get_domain_id()}"
        taken = f"another graph is running in {where}; stop it, or choose another of either"
        self._closing = ExitStack()
        self._closing.enter_context(claim_name(where, taken))
        assembly, lockstep = self.assemble(), self.settings.lockstep
        run_id = self.settings.run_id or new_run_id()
        self.run = Run(assembly, self._driver(assembly), run_id, self.settings.once, keep_frames)
        self._bridge = self.run.bridge
        self._timing = Timing()
        self.result: Result | None = None
        self.summary: dict[str, Any] | None = None

        self._publish_state = wire.Outlet(self, topics.STATE)
        self._publish_applied = wire.Outlet(self, topics.APPLIED)
        self._events = EventOutlet(self)
        self._standard = StandardTopics(self, assembly.calibration, lockstep)
        self._publish_info = wire.Outlet(self, topics.RUN_INFO)
        self._publish_info(assembly.run_info(run_id))
        controls.serve(self, self._bridge.supervisor, assembly.sources)

        self._expected = {topics.COMMANDS[source].name for source in assembly.sources}
        for source in assembly.sources:
            wire.subscribe(self, topics.COMMANDS[source], partial(self._on_command, source))
        if self.settings.runs_policy:
            self._expected |= {topics.REFERENCE.name, topics.TARGET.name}
            wire.subscribe(self, topics.REFERENCE, self._on_reference)
            wire.subscribe(self, topics.TARGET, self._on_target)
        self._silent = set(self._expected)
        if self.settings.record:
            self._silent.add(wire.RECORDER_READY)
            profile = wire.qos(1, latched=True)
            self.create_subscription(Empty, wire.RECORDER_READY, self._on_recorder, profile)

        # A reading of the simulator's own would use up some of its noise.
        probed = self.run.driver if self.settings.hardware else assembly.driver()
        self._probe = self._bridge.probe(probed.read())
        self._state: PlantState | None = None
        self._created_ns = self._sent_ns = self._stopped_ns = self._clock_ns()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = self.create_timer(PERIOD_S, self._on_timer, clock=steady)

    def _driver(self, assembly: Assembly) -> Driver:
        if not self.settings.hardware:
            return assembly.driver()
        link = self._closing.enter_context(closing(assembly.connect()))
        if self.settings.lockstep and not link.lockstep:
            raise InputError("lockstep needs a robot that waits: `tendon serve --lockstep`")
        return link

    def _on_timer(self) -> None:
        if self.done:
            return
        if self._state is None:
            self._wait_for_graph()
        elif not self.settings.lockstep:
            # After a stall the timer's events come in a burst, and the stages have had no time.
            if self._bridge.acted or self._clock_ns() - self._sent_ns > PERIOD_NS / 2:
                self._end_tick()
        elif self._clock_ns() - self._sent_ns > LOCKSTEP_TIMEOUT_S * 1e9:
            raise self._no_answer(f"tick {self._state.tick}", LOCKSTEP_TIMEOUT_S)

    def _wait_for_graph(self) -> None:
        now = self._clock_ns()
        if not self._silent:
            self.get_logger().info("every stage has answered: running")
            self._begin_tick()
        elif now - self._created_ns > START_TIMEOUT_S * 1e9:
            raise self._no_answer("the probes", START_TIMEOUT_S)
        elif now - self._sent_ns > PROBE_EVERY_NS:
            self._sent_ns = now
            self._publish_state(self._probe)
            self._publish_applied(self._bridge.probe_applied())

    def _no_answer(self, question: str, seconds: float) -> TendonError:
        silent = ", ".join(sorted(self._silent))
        return TendonError(f"no answer to {question} on {silent} within {seconds:.0f} s")

    def _begin_tick(self) -> None:
        self._silent = set(self._expected)
        self._sent_ns = self._clock_ns()
        if self.settings.lockstep:
            self._state = self.run.sense(self.run.ticks * PERIOD_NS)
        else:
            self._state = self.run.sense(self._sent_ns)
        self._publish_state(self._state)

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

    def _on_recorder(self, _: Empty) -> None:
        self._silent.discard(wire.RECORDER_READY)

    def _heard(self, topic: str, stamped: PlantState | MotorCommand) -> None:
        if self.done or (stamped.run_id, stamped.tick) != (self._bridge.run_id, self._bridge.tick):
            return
        self._silent.discard(topic)
        if self._state is None:
            return
        if not self._bridge.acted and self._bridge.ready():
            self._act()
        if self.settings.lockstep and not self._silent:
            self._end_tick()

    def _act(self) -> None:
        applied = self.run.act()
        if applied.mode == "active" and not applied.late:
            self._timing.answered(self._clock_ns() - self._sent_ns)
        self._publish_applied(applied)
        self._events.drain(self._bridge.events)

    def _end_tick(self) -> None:
        assert self._state
        if not self._bridge.acted:
            self._timing.missed_deadlines += not self._bridge.ready()
            self._act()
        if not self.settings.lockstep:
            self._timing.tick_began(self._clock_ns())
        self._standard.publish(self._state, self._bridge.supervisor, self._timing)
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
            "latency_ms": self._timing.latency_ms(),
            "missed_deadlines": self._timing.missed_deadlines,
        }
        self._publish_applied(self.run.shut_down())
        self._events.drain(self._bridge.events)
        self._stopped_ns = self._clock_ns()

    def lingers(self) -> bool:
        return self._clock_ns() - self._stopped_ns < FAREWELL_NS

    def close(self) -> None:
        self._closing.close()


class LaunchedMotorBridge(MotorBridge):
    """Under `ros2 launch` nobody else is there to print the result."""

    def close(self) -> None:
        super().close()
        if self.summary and self.summary["ticks"] and not self.settings.hardware:
            for line in text.run(self.summary).splitlines():
                self.get_logger().info(line)


def main() -> int:
    return process.run_alone(LaunchedMotorBridge)
