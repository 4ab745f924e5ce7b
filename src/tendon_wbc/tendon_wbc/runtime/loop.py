"""The plain loop: the graph's stages, called in a row, as fast as they go."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tendon_wbc.files import require_new
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.hardware import require_simulation
from tendon_wbc.runtime.run import Run, RunResult, new_run_id
from tendon_wbc.signals import PERIOD_NS, ReferenceCommand
from tendon_wbc.sim.simulated_robot import SimulatedRobot
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic


class Loop:
    """Runs a controller on a simulated robot in one thread, without ROS, and may record a bag."""

    def __init__(
        self,
        config: RunConfig,
        keep_frames: bool = False,
        on_reference: Callable[[ReferenceCommand], None] = lambda _: None,
        controller: Controller | None = None,
        driver: SimulatedRobot | None = None,
    ) -> None:
        """The `controller` and the `driver` are built from the config, unless they are given.

        `on_reference` is called once each tick's reference has been answered and scored.
        """
        require_simulation(config.settings, "the plain loop")
        self.config, self._on_reference = config, on_reference
        self.controller = controller or Controller.build(config)
        record = config.settings.record
        self._folder = None if record is None else Path(record)
        if self._folder:
            require_new(self._folder)
        self.driver = driver or config.build_simulated_robot()
        self.run = Run(config, self.driver, new_run_id(), once=True, keep_frames=keep_frames)
        self._stages = topics.stages(config.sources)
        self._bag: BagWriter | None = None
        self._began_ns = time.time_ns()

    def run_to_end(self, interrupted: Callable[[], bool] = lambda: False) -> RunResult:
        """Tick until the run is over or `interrupted` says so, and then damp the robot."""
        run = self.run
        if self._folder:
            run_info = self.config.run_info(run.bridge.run_id)
            self._bag = BagWriter(self._folder, topics.recorded(self.config.sources))
            self._record(topics.RUN_INFO, run_info)
        try:
            while not run.is_over() and not interrupted():
                self.tick()
            return run.result()
        finally:
            self._record(topics.APPLIED, run.shut_down())
            self._record_events()
            if self._bag:
                self._bag.close()

    def tick(self) -> None:
        """Read the robot, run each stage, command the robot, and simulate one period."""
        run, bridge = self.run, self.run.bridge
        signals: dict[Topic[Any], Any] = {topics.STATE: run.sense(run.ticks * PERIOD_NS)}
        for wiring in self._stages:
            if stage := self.controller.stage(wiring):
                signals[wiring.output] = output = stage.step(signals[wiring.input])
                if wiring.source:
                    bridge.offer(wiring.source, output)
                elif wiring.output is topics.TARGET:
                    bridge.offer_target(output)
        if reference := signals.get(topics.REFERENCE):
            run.score(reference)
            self._on_reference(reference)
        signals[topics.APPLIED] = run.act()
        if self._bag:
            for topic, signal in signals.items():
                self._record(topic, signal)
        self._record_events()
        run.driver.advance()

    def _record_events(self) -> None:
        for stage in (self.controller.reference, self.controller.excitation, self.run.bridge):
            while stage and stage.events:
                self._record(topics.EVENTS, stage.events.pop(0))

    def _record(self, topic: Topic[Any], signal: object) -> None:
        if self._bag:
            time_ns = self._began_ns + max(self.run.bridge.tick, 0) * PERIOD_NS
            self._bag.write(topic, time_ns, cdr.encode(signal))
