"""One node's latency, jitter, missed deadlines and memory, kept in constant space.

A stage's latency runs from its input to its output. The bridge's runs from reading the sensors to
writing the command, without a simulator's own time. Jitter is the root mean square of a period's
difference from 20 ms.
"""

import math

import numpy as np
import psutil

from tendon_wbc.signals import PERIOD_NS, Timing

BIN_NS = 10_000
BINS = 10_000
"""The latency histogram has bins of 0.01 ms, up to 100 ms."""


def resident_mb() -> float:
    """Return this process's resident memory, in MB."""
    return float(psutil.Process().memory_info().rss / 1e6)


class TickTimer:
    """Gathers the latency and the period of each tick. A histogram gives the percentiles."""

    def __init__(self, paced: bool) -> None:
        """In a node that is `paced` by a clock, a period with no tick is a missed deadline."""
        self._paced = paced
        self.missed_deadlines = 0
        self._histogram = np.zeros(BINS, dtype=np.int64)
        self._worst_ns = 0
        self._began_ns: int | None = None
        self._periods = 0
        self._squared_jitter_sum = 0.0
        self._latency_ns: list[float] = []
        self._period_ns: list[float] = []

    def tick(self, began_ns: int, answered_ns: int | None) -> None:
        """Add a tick, with the times of its input and its output. It may have had no output."""
        period = math.nan
        if self._began_ns is not None:
            period = began_ns - self._began_ns
            if self._paced:
                self.missed_deadlines += max(round(period / PERIOD_NS) - 1, 0)
            self._periods += 1
            self._squared_jitter_sum += (period - PERIOD_NS) ** 2
        self._began_ns = began_ns
        self._period_ns.append(period)
        self._latency_ns.append(math.nan if answered_ns is None else answered_ns - began_ns)
        if answered_ns is not None:
            self._histogram[min((answered_ns - began_ns) // BIN_NS, BINS - 1)] += 1
            self._worst_ns = max(self._worst_ns, answered_ns - began_ns)

    @property
    def unreported(self) -> int:
        """The number of ticks since the last report."""
        return len(self._period_ns)

    def report(self, run_id: int, tick: int, node: str) -> Timing:
        """Return the timing of the ticks since the last report."""
        latency, period = np.array([self._latency_ns, self._period_ns], dtype=np.float64) / 1e6
        self._latency_ns, self._period_ns = [], []
        return Timing(run_id, tick, node, latency, period, self.missed_deadlines, resident_mb())

    def jitter_ms(self) -> float:
        """Return the root mean square of the periods' differences from 20 ms."""
        return math.sqrt(self._squared_jitter_sum / max(self._periods, 1)) / 1e6

    def latency_ms(self) -> dict[str, float | None]:
        """Return the median, the 99th percentile and the maximum, to the next 0.01 ms."""
        total = np.cumsum(self._histogram[: self._worst_ns // BIN_NS + 1])
        if not total[-1]:
            return dict.fromkeys(("p50", "p99", "max"))
        edges = (np.searchsorted(total, np.array([0.5, 0.99]) * total[-1]) + 1) * BIN_NS
        p50, p99 = (np.minimum(edges, self._worst_ns) / 1e6).tolist()
        return {"p50": p50, "p99": p99, "max": self._worst_ns / 1e6}
