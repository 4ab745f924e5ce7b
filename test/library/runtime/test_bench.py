"""`tendon bench`."""

import pytest

from examples import refusal, reported
from tendon_wbc.cli.main import main


def test_bench_times_every_stage_and_says_why_there_is_no_npu(capsys):
    report = reported(main, capsys, "bench", "--ticks", 100)
    assert report["ratio"] == pytest.approx(report["tick_us"] / report["bare_inference_us"])
    assert set(report["stage_us"]) == {
        "bridge",
        "reference",
        "evaluator",
        "policy",
        "static",
        "mapper",
    }
    assert report["faster"] == {"policy": None, "mapper": None}
    assert "rknn" in report["network_us"]["mapper"]["rknn"]


def test_a_run_that_completes_too_soon_is_refused_with_the_remedy(capsys):
    message = refusal(main, capsys, "bench", "--seconds", 0.5, "--ticks", 100)
    assert "too short to time: it must last 1 s, so raise --seconds" in message
