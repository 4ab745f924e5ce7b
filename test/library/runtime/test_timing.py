"""`TickTimer`: latency, jitter and missed deadlines."""

import numpy as np
import pytest

from tendon_wbc.runtime.timing import TickTimer

MS = 1_000_000


def test_latency_percentiles():
    timer = TickTimer(paced=True)
    for latency in np.linspace(0.1, 10, 100):
        timer.tick(0, int(latency * MS))
    assert timer.latency_ms() == pytest.approx({"p50": 5, "p99": 9.9, "max": 10}, abs=0.011)


def test_skipped_periods_jitter_and_the_report():
    timer = TickTimer(paced=True)
    for began in (0, 21, 39, 100):
        timer.tick(began * MS, None if began == 39 else (began + 2) * MS)
    report = timer.report(7, 3, "policy")
    assert (report.missed_deadlines, timer.unreported) == (2, 0)
    assert report.latency_ms == pytest.approx([2, 2, np.nan, 2], nan_ok=True)
    assert report.period_ms == pytest.approx([np.nan, 21, 18, 61], nan_ok=True)
    assert timer.jitter_ms() == pytest.approx(((1 + 4 + 41**2) / 3) ** 0.5)
