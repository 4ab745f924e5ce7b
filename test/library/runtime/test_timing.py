import numpy as np
import pytest

from examples import reported
from tendon_wbc.cli.main import main
from tendon_wbc.runtime.timing import TickTimer

MS = 1_000_000


def test_latency_percentiles():
    stopwatch = TickTimer(paced=True)
    for latency in np.linspace(0.1, 10, 100):
        stopwatch.tick(0, int(latency * MS))
    assert stopwatch.latency_ms() == pytest.approx({"p50": 5, "p99": 9.9, "max": 10}, abs=0.011)


def test_skipped_periods_jitter_and_the_report():
    stopwatch = TickTimer(paced=True)
    for began in (0, 21, 39, 100):
        stopwatch.tick(began * MS, None if began == 39 else (began + 2) * MS)
    report = stopwatch.report(7, 3, "policy")
    assert (report.missed_deadlines, stopwatch.unreported) == (2, 0)
    assert report.latency_ms == pytest.approx([2, 2, np.nan, 2], nan_ok=True)
    assert report.period_ms == pytest.approx([np.nan, 21, 18, 61], nan_ok=True)
    assert stopwatch.jitter_ms() == pytest.approx(((1 + 4 + 41**2) / 3) ** 0.5)


def test_bench_times_every_stage_and_says_why_there_is_no_npu(capsys):
    found = reported(main, capsys, "bench", "--ticks", 100)
    assert found["ratio"] == pytest.approx(found["tick_us"] / found["bare_inference_us"])
    assert set(found["stage_us"]) == {
        "bridge",
        "reference",
        "referee",
        "policy",
        "static",
        "mapper",
    }
    assert found["faster"] == {"policy": None, "mapper": None}
    assert "rknn" in found["network_us"]["mapper"]["rknn"]
