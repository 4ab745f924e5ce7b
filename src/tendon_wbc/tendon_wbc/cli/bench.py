"""`tendon bench`"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tendon_wbc.cli import text
from tendon_wbc.cli.options import add_options, settings_from
from tendon_wbc.cli.program import add_command, report
from tendon_wbc.errors import InputError
from tendon_wbc.runtime.settings import EXCITE_ONLY, Settings

if TYPE_CHECKING:
    from tendon_wbc.runtime.bench import BenchResult

MAX_TICKS = 1_000_000


def add_commands(commands: Any) -> None:
    summary = "Time the controller on this machine, and its networks on the CPU and the NPU."
    parser = add_command(commands, "bench", summary, _bench)
    parser.add_argument(
        "--ticks", type=int, default=2000, help="how many, in blocks of 50 (default: 2000)"
    )
    add_options(
        parser,
        Settings,
        without={*EXCITE_ONLY, "record", "backend", "driver", "driver_config", "rehearse"},
    )


def _bench(arguments: argparse.Namespace) -> None:
    from tendon_wbc.runtime.bench import bench
    from tendon_wbc.runtime.config import resolve

    if not 1 <= arguments.ticks <= MAX_TICKS:
        raise InputError(f"--ticks {arguments.ticks}: must be from 1 to {MAX_TICKS:,}")
    settings = settings_from(arguments, Settings)
    config = resolve(settings)
    if not (settings.seconds or (config.reference and config.reference.playlist_paths)):
        config = resolve(settings.changed(seconds=60))
    found = bench(config, arguments.ticks)
    faster = {name: _faster(times) for name, times in found.network_us.items()}
    report(arguments, asdict(found) | {"faster": faster}, "\n".join(_lines(found)))


def _faster(times: dict[str, float | str]) -> str | None:
    cpu, npu = times["onnx"], times["rknn"]
    if isinstance(cpu, str) or isinstance(npu, str):
        return None
    return "onnx" if cpu <= npu else "rknn"


def _lines(found: "BenchResult") -> Iterator[str]:
    yield (
        f"A tick without the simulated robot: {found.tick_us:.0f} µs, {found.ratio:.2f} times the "
        f"{found.bare_inference_us:.0f} µs that it spends in ONNX Runtime. "
        f"In a loop of their own, those calls take {found.back_to_back_us:.0f} µs."
    )
    yield (
        f"Of {found.ticks} ticks: p99 {found.tick_p99_us:.0f} µs, max {found.tick_max_us:.0f}, "
        f"jitter {found.jitter_us:.0f}, {found.missed_deadlines} over 20 ms. "
        f"Memory: {found.memory_mb:.0f} MB.\n"
    )
    yield text.table(["Stage", "µs"], [[name, f"{us:.0f}"] for name, us in found.stage_us.items()])
    yield ""
    for name, times in found.network_us.items():
        cpu, npu = (own if isinstance(own, str) else f"{own:.0f} µs" for own in times.values())
        if faster := _faster(times):
            where = "CPU" if faster == "onnx" else "NPU"
            yield f"The {name}: {cpu} on the CPU, {npu} on the NPU. The {where} is faster."
        else:
            yield f"The {name}: {cpu} on the CPU. No NPU: {npu}"
