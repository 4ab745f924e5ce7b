"""Latency from state to command, and missed deadlines, in constant memory."""

import numpy as np

from tendon_wbc.signals import PERIOD_NS

BIN_NS = 10_000
BINS = 10_000


class Timing:
    def __init__(self) -> None:
        self.missed_deadlines = 0
        self._counts = np.zeros(BINS, dtype=np.int64)
        self._worst_ns = 0
        self._began_ns: int | None = None

    def tick_began(self, now_ns: int) -> None:
        """A period in which no tick began is a missed deadline too."""
        if self._began_ns is not None:
            self.missed_deadlines += max(round((now_ns - self._began_ns) / PERIOD_NS) - 1, 0)
        self._began_ns = now_ns

    def answered(self, latency_ns: int) -> None:
        self._counts[min(latency_ns // BIN_NS, BINS - 1)] += 1
        self._worst_ns = max(self._worst_ns, latency_ns)

    def latency_ms(self) -> dict[str, float | None]:
        """Percentiles are rounded up to the next 0.01 ms."""
        total = np.cumsum(self._counts)
        if not total[-1]:
            return dict.fromkeys(("p50", "p99", "max"))
        edges = (np.searchsorted(total, np.array([0.5, 0.99]) * total[-1]) + 1) * BIN_NS
        p50, p99 = (np.minimum(edges, self._worst_ns) / 1e6).tolist()
        return {"p50": p50, "p99": p99, "max": self._worst_ns / 1e6}
