"""Measures what a tick of the plain loop costs on this machine, beside its networks alone."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tendon_wbc.control.policy import PolicyStage
from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.inference import model
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.onnx import open_session
from tendon_wbc.runtime.config import RunConfig
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.timing import resident_mb
from tendon_wbc.signals import PERIOD_S

BLOCK_TICKS = 50
"""Ticks and bare network calls take turns in blocks of this many, so both meet the same load."""
TIMED_CALLS = 200
"""How many network calls are timed on each back end, and the most ticks for each stage."""


@dataclass(frozen=True)
class BenchResult:
    """The cost of a tick without the simulated robot, in µs.

    The first three times are each averaged over a block of ticks, and are the median of the blocks.
    """

    ticks: int
    tick_us: float
    bare_inference_us: float
    """The part of a tick that is spent inside ONNX Runtime."""
    back_to_back_us: float
    """The same calls in a loop of their own, where the processor's caches keep the weights."""
    ratio: float | None
    """`tick_us` divided by `bare_inference_us`, or None for a run with no network."""
    tick_p99_us: float
    tick_max_us: float
    jitter_us: float
    """The standard deviation of a tick's time."""
    missed_deadlines: int
    stage_us: dict[str, float]
    memory_mb: float
    network_us: dict[str, dict[str, float | str]]
    """For each model and back end, the time of a call, or why there is none."""


def bench(config: RunConfig, ticks: int) -> BenchResult:
    """Time about this many ticks of the run, which starts again whenever it ends."""
    timed_loop = _TimedLoop(config, by_stage=False)
    models = _models(timed_loop.loop.controller)
    calls = [bare_call(loaded.folder / model.NETWORK) for loaded in models.values()]
    blocks = []  # It becomes (blocks, 3 kinds of time, BLOCK_TICKS).
    for _ in range(max(ticks // BLOCK_TICKS, 1)):
        ticks_us, networks_us = zip(*(timed_loop.tick() for _ in range(BLOCK_TICKS)), strict=True)
        blocks.append([ticks_us, networks_us, tuple(_times_us(calls, BLOCK_TICKS))])
    tick_us, bare_us, back_to_back_us = np.median(np.mean(blocks, axis=2), axis=0).tolist()
    every_tick_us = np.array(blocks)[:, 0].ravel()
    return BenchResult(
        ticks=len(every_tick_us),
        tick_us=tick_us,
        bare_inference_us=bare_us,
        back_to_back_us=back_to_back_us,
        ratio=tick_us / bare_us if calls else None,
        tick_p99_us=float(np.percentile(every_tick_us, 99)),
        tick_max_us=float(every_tick_us.max()),
        jitter_us=float(every_tick_us.std()),
        missed_deadlines=int((every_tick_us > 1e6 * PERIOD_S).sum()),
        stage_us=_TimedLoop(config, by_stage=True).stages_us(min(len(every_tick_us), TIMED_CALLS)),
        memory_mb=resident_mb(),
        network_us={name: _call_us_by_backend(loaded) for name, loaded in models.items()},
    )


def bare_call(path: Path) -> Callable[[], object]:
    """Return a function that runs this ONNX file once, with nothing of ours around it."""
    session = open_session(path)
    (port,) = session.get_inputs()
    return partial(session.run, None, {port.name: np.full((1, port.shape[1]), 0.1, np.float32)})


class _TimedLoop:
    """The plain loop, with the time spent in its robot, its networks and perhaps each stage."""

    def __init__(self, config: RunConfig, by_stage: bool) -> None:
        self._config, self._by_stage = config, by_stage
        self._spent_ns: dict[str, int] = defaultdict(int)
        self._start_run()

    def tick(self) -> tuple[float, float]:
        """Return the time of one tick without the robot, and that of its networks, in µs."""
        run = self.loop.run
        if run.is_over():
            if run.ticks < BLOCK_TICKS:
                remedy = f"it must last {BLOCK_TICKS * PERIOD_S:g} s, so raise --seconds"
                raise InputError(f"the run is too short to time: {run.result().reason or remedy}")
            self._start_run()
        began = time.perf_counter_ns()
        self.loop.tick()
        tick_ns = time.perf_counter_ns() - began - self._spent_ns.pop("robot")
        return tick_ns / 1e3, self._spent_ns.pop("networks", 0) / 1e3

    def stages_us(self, ticks: int) -> dict[str, float]:
        """Return each stage's mean time over this many ticks."""
        for _ in range(ticks):
            self.tick()
        return {name: spent / ticks / 1e3 for name, spent in self._spent_ns.items()}

    def _start_run(self) -> None:
        self.loop = loop = Loop(self._config)
        self._time_methods("robot", loop.driver, "read", "advance")
        for loaded in _models(loop.controller).values():
            self._time_methods("networks", loaded.network, "run")
        if self._by_stage:
            self._time_methods("bridge", loop.run.bridge, "sense", "act")
            self._time_methods("evaluator", loop.run, "score")
            for name in ("reference", "policy", "static", "mapper"):
                if stage := getattr(loop.controller, name):
                    self._time_methods(name, stage, "step")

    def _time_methods(self, name: str, owner: object, *methods: str) -> None:
        for method in methods:
            setattr(owner, method, partial(self._timed_call, name, getattr(owner, method)))

    def _timed_call(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        began = time.perf_counter_ns()
        result = method(*arguments)
        self._spent_ns[name] += time.perf_counter_ns() - began
        return result


def _models(controller: Controller) -> dict[str, model.Model[Any]]:
    models: dict[str, model.Model[Any]] = {}
    if isinstance(controller.policy, PolicyStage):
        models["policy"] = controller.policy.model
    if controller.mapper:
        models["mapper"] = controller.mapper.model
    return models


def _times_us(calls: list[Callable[[], object]], count: int) -> list[float]:
    """Return the time of each of `count` rounds of all the calls."""
    times = []
    for _ in range(count):
        began = time.perf_counter_ns()
        for call in calls:
            call()
        times.append((time.perf_counter_ns() - began) / 1e3)
    return times


def _call_us_by_backend(loaded: model.Model[Any]) -> dict[str, float | str]:
    times: dict[str, float | str] = {}
    for backend in get_args(Backend):
        try:
            network = model.load(type(loaded.manifest), loaded.folder, backend).network
        except TendonError as error:
            times[backend] = str(error)
        else:
            call = partial(network, loaded.arrays["check_input"])
            times[backend] = float(np.median(_times_us([call], TIMED_CALLS)))
    return times
