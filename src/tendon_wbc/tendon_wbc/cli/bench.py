"""The command `tendon bench`."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, require_range, settings_from
from tendon_wbc.cli.program import Subcommands, add_command, report
from tendon_wbc.runtime.settings import EXCITE_ONLY, Settings

if TYPE_CHECKING:
    from tendon_wbc.runtime.bench import BenchResult

MAX_TICKS = 1_000_000
STANDING_S = 60
"""The length of a run that has no motion to play."""


def add_commands(commands: Subcommands) -> None:
    parser = add_command(
        commands,
        "bench",
        "Time the controller on this machine, and its networks on the CPU and the NPU.",
        _bench,
        example="tendon bench --mapping on --ticks 5000",
    )
    parser.add_argument(
        "--ticks",
        type=int,
        default=2000,
        help="how many control ticks to time, in blocks of 50 (default: 2000)",
    )
    add_options(
        parser,
        Settings,
        without={*EXCITE_ONLY, "record", "backend", "driver", "driver_config", "rehearse"},
    )


def _bench(arguments: argparse.Namespace) -> None:
    from tendon_wbc.runtime.bench import bench
    from tendon_wbc.runtime.config import resolve

    require_range("--ticks", arguments.ticks, 1, MAX_TICKS)
    settings = settings_from(arguments, Settings)
    config = resolve(settings)
    has_motion = config.reference and config.reference.playlist_paths
    if not (settings.seconds or has_motion):
        config = resolve(settings.changed(seconds=STANDING_S))
    result = bench(config, arguments.ticks)
    faster = {name: _faster_backend(times) for name, times in result.network_us.items()}
    report(arguments, asdict(result) | {"faster": faster}, "\n".join(_report_lines(result)))


def _faster_backend(times: dict[str, float | str]) -> str | None:
    """Return the faster backend, or None if one could not run and has an error for its time."""
    cpu, npu = times["onnx"], times["rknn"]
    if isinstance(cpu, str) or isinstance(npu, str):
        return None
    return "onnx" if cpu <= npu else "rknn"


def _time_text(time_us: float | str) -> str:
    return time_us if isinstance(time_us, str) else f"{time_us:.0f} µs"


def _report_lines(result: "BenchResult") -> Iterator[str]:
    tick = f"A tick without the simulated robot: {result.tick_us:.0f} µs"
    if result.ratio is None:
        yield f"{tick}. It runs no network."
    else:
        yield (
            f"{tick}, {result.ratio:.2f} times the {result.bare_inference_us:.0f} µs that it "
            "spends in ONNX Runtime. "
            f"In a loop of their own, those calls take {result.back_to_back_us:.0f} µs."
        )
    yield (
        f"Of {result.ticks} ticks: p99 {result.tick_p99_us:.0f} µs, max {result.tick_max_us:.0f}, "
        f"jitter {result.jitter_us:.0f}, {result.missed_deadlines} over 20 ms. "
        f"Memory: {result.memory_mb:.0f} MB.\n"
    )
    yield text.table(["Stage", "µs"], [[name, f"{us:.0f}"] for name, us in result.stage_us.items()])
    yield ""
    for name, times in result.network_us.items():
        cpu, npu = _time_text(times["onnx"]), _time_text(times["rknn"])
        if faster := _faster_backend(times):
            processor = "CPU" if faster == "onnx" else "NPU"
            yield f"The {name}: {cpu} on the CPU, {npu} on the NPU. The {processor} is faster."
        else:
            yield f"The {name}: {cpu} on the CPU. No NPU: {npu}"
