"""The plain loop: the graph's stages, called in a row, as fast as they go."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tendon_wbc.excitation.stages import HangingExcitationStage
from tendon_wbc.files import require_new
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.runtime import on_hardware
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.run import Run, RunResult, new_run_id
from tendon_wbc.signals import PERIOD_NS, MotorCommand, PlantState, ReferenceCommand, Source
from tendon_wbc.transport import cdr, topics
from tendon_wbc.transport.topics import Topic

UPSTREAM: list[Topic[Any]] = [topics.STATE, topics.REFERENCE, topics.TARGET]


class Loop:
    def __init__(
        self,
        assembly: Assembly,
        keep_frames: bool = False,
        watch: Callable[[ReferenceCommand], None] = lambda _: None,
    ) -> None:
        """`watch` sees each reference once the policy has answered it and the referee judged it."""
        on_hardware.require_simulation(assembly.settings, "the plain loop")
        self._assembly, self._watch = assembly, watch
        record = assembly.settings.record
        self._folder = None if record is None else Path(record)
        if self._folder:
            require_new(self._folder)
        self.driver = assembly.driver()
        self.run = Run(assembly, self.driver, new_run_id(), True, keep_frames)
        self._bag: BagWriter | None = None
        self._began_ns = time.time_ns()

    def finish(self, interrupted: Callable[[], bool] = lambda: False) -> RunResult:
        """Ticks until the run is over or `interrupted` says so, and then damps the robot."""
        run = self.run
        if self._folder:
            self._bag = BagWriter(self._folder, topics.recorded(self._assembly.sources))
            self._record(topics.RUN_INFO, self._assembly.run_info(run.bridge.run_id))
        try:
            while not run.over() and not interrupted():
                self.tick()
            return run.result()
        finally:
            self._record(topics.APPLIED, run.shut_down())
            self._record_events()
            if self._bag:
                self._bag.close()

    def tick(self) -> None:
        run = self.run
        state = run.sense(run.ticks * PERIOD_NS)
        upstream, commands = self._answers(state)
        for source, command in commands.items():
            run.bridge.offer(source, command)
        applied = run.act()
        if self._bag:
            for topic, signal in zip(UPSTREAM, (state, *upstream), strict=False):
                self._record(topic, signal)
            for source, command in commands.items():
                self._record(topics.COMMANDS[source], command)
            self._record(topics.APPLIED, applied)
        self._record_events()
        run.driver.advance()

    def _answers(self, state: PlantState) -> tuple[tuple[object, ...], dict[Source, MotorCommand]]:
        """The reference and the target, if there is a policy, and each source's command."""
        assembly = self._assembly
        if isinstance(assembly.excitation, HangingExcitationStage):
            return (), {"excitation": assembly.excitation.step(state)}
        assert assembly.policy
        reference = assembly.reference.step(state)
        self.run.watch(reference)
        target = assembly.policy.step(reference)
        self._watch(reference)
        self.run.bridge.offer_target(target)
        commands: dict[Source, MotorCommand] = {"off": assembly.static.step(target)}
        if assembly.mapper:
            commands["on"] = assembly.mapper.step(target)
        if assembly.excitation:
            commands["excitation"] = assembly.excitation.step(target)
        return (reference, target), commands

    def _record_events(self) -> None:
        for stage in (self._assembly.reference, self._assembly.excitation, self.run.bridge):
            while stage and stage.events:
                self._record(topics.EVENTS, stage.events.pop(0))

    def _record(self, topic: Topic[Any], signal: object) -> None:
        if self._bag:
            time_ns = self._began_ns + max(self.run.bridge.tick, 0) * PERIOD_NS
            self._bag.write(topic, time_ns, cdr.encode(signal))
