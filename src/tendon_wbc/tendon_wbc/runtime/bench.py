"""What a tick of the plain loop costs on this machine, beside its networks alone."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tendon_wbc.errors import InputError, TendonError
from tendon_wbc.inference import model
from tendon_wbc.inference.backend import Backend
from tendon_wbc.inference.onnx import open_session
from tendon_wbc.runtime.assembly import Assembly
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.runtime.timing import resident_mb
from tendon_wbc.signals import PERIOD_S

BLOCK = 50
"""Ticks and the loop of calls take turns in blocks of this many, so both meet the same machine."""
CALLS = 200


@dataclass(frozen=True)
class BenchResult:
    """Times are in µs. A tick is all but the simulated robot, and its cost the median block's."""

    ticks: int
    tick_us: float
    bare_inference_us: float
    """The part of it that its calls spend inside ONNX Runtime."""
    back_to_back_us: float
    """The same calls in a loop of their own, where the processor's caches keep the weights."""
    ratio: float
    tick_p99_us: float
    tick_max_us: float
    jitter_us: float
    missed_deadlines: int
    stage_us: dict[str, float]
    memory_mb: float
    network_us: dict[str, dict[str, float | str]]
    """For each model and back end, the time of a call, or why there is none."""


class _Stopwatch:
    """Adds up the time that is spent in the methods it watches."""

    def __init__(self) -> None:
        self.spent_ns: dict[str, int] = defaultdict(int)

    def watch(self, name: str, owner: object, *methods: str) -> None:
        for method in methods:
            setattr(owner, method, partial(self._timed, name, getattr(owner, method)))

    def _timed(self, name: str, method: Callable[..., Any], *arguments: Any) -> Any:
        began = time.perf_counter_ns()
        result = method(*arguments)
        self.spent_ns[name] += time.perf_counter_ns() - began
        return result


def bench(settings: Settings, ticks: int) -> BenchResult:
    assembly = Assembly(settings)
    used = _models(assembly)
    calls = [bare_call(own.folder / model.NETWORK) for own in used.values()]
    whole, blocks = _Ticks(settings, by_stage=False), []
    for _ in range(max(ticks // BLOCK, 1)):
        own, bare = zip(*(whole.next_us() for _ in range(BLOCK)), strict=True)
        blocks.append([own, bare, tuple(_times_us(calls, BLOCK))])
    tick_us, bare_us, back_to_back_us = np.median(np.mean(blocks, axis=2), axis=0).tolist()
    each = np.array(blocks)[:, 0].ravel()
    return BenchResult(
        ticks=len(each),
        tick_us=tick_us,
        bare_inference_us=bare_us,
        back_to_back_us=back_to_back_us,
        ratio=tick_us / bare_us,
        tick_p99_us=float(np.percentile(each, 99)),
        tick_max_us=float(each.max()),
        jitter_us=float(each.std()),
        missed_deadlines=int((each > 1e6 * PERIOD_S).sum()),
        stage_us=_Ticks(settings, by_stage=True).stages_us(min(len(each), CALLS)),
        memory_mb=resident_mb(),
        network_us={name: dict(_back_ends(own)) for name, own in used.items()},
    )


class _Ticks:
    """The run, begun again whenever it ends."""

    def __init__(self, settings: Settings, by_stage: bool) -> None:
        self._settings, self._by_stage, self._watch = settings, by_stage, _Stopwatch()
        self._begin()

    def next_us(self) -> tuple[float, float]:
        """A tick's time, and that of its networks."""
        if self._loop.run.over():
            if self._loop.run.ticks < BLOCK:
                raise InputError(f"the run is too short to time: {self._loop.run.result().reason}")
            self._begin()
        spent, began = self._watch.spent_ns, time.perf_counter_ns()
        self._loop.tick()
        whole_ns = time.perf_counter_ns() - began
        return (whole_ns - spent.pop("robot")) / 1e3, spent.pop("networks", 0) / 1e3

    def stages_us(self, ticks: int) -> dict[str, float]:
        for _ in range(ticks):
            self.next_us()
        return {name: spent / ticks / 1e3 for name, spent in self._watch.spent_ns.items()}

    def _begin(self) -> None:
        assembly, watch = Assembly(self._settings), self._watch.watch
        self._loop = loop = Loop(assembly)
        watch("robot", loop.driver, "read", "advance")
        for own in _models(assembly).values():
            watch("networks", own.network, "run")
        if self._by_stage:
            watch("bridge", loop.run.bridge, "sense", "act")
            watch("referee", loop.run, "watch")
            for name in ("reference", "policy", "static", "mapper"):
                if stage := getattr(assembly, name):
                    watch(name, stage, "step")


def _models(assembly: Assembly) -> dict[str, Any]:
    found = {"policy": assembly.policy_model, "mapper": assembly.mapper and assembly.mapper.model}
    return {name: own for name, own in found.items() if own}


def bare_call(path: Path) -> Callable[[], object]:
    session = open_session(path)
    (port,) = session.get_inputs()
    return partial(session.run, None, {port.name: np.full((1, port.shape[1]), 0.1, np.float32)})


def _times_us(calls: list[Callable[[], object]], count: int) -> list[float]:
    times = []
    for _ in range(count):
        began = time.perf_counter_ns()
        for call in calls:
            call()
        times.append((time.perf_counter_ns() - began) / 1e3)
    return times


def _back_ends(loaded: model.Model[Any]) -> Iterable[tuple[str, float | str]]:
    for backend in get_args(Backend):
        try:
            network = model.load(type(loaded.manifest), loaded.folder, backend).network
        except TendonError as error:
            yield backend, str(error)
        else:
            call = partial(network, loaded.arrays["check_input"])
            yield backend, float(np.median(_times_us([call], CALLS)))
