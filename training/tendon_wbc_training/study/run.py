"""Runs the study's commands, and on a second call only those that are left."""

import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tendon_wbc.errors import TendonError
from tendon_wbc.files import atomic_replace
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc_training.study.design import StudyDesign, StudyStep

CORES = os.cpu_count() or 1


def minutes_left(design: StudyDesign) -> float:
    """Estimate how many minutes the remaining steps take, by timing one trial."""
    Loop(resolve(Settings()))  # The first loop also pays for imports, so it is not timed.
    began = time.perf_counter()
    Loop(resolve(Settings(mapping="on"))).run_to_end()
    trial_s = time.perf_counter() - began
    return sum(map(_duration_in_trials, design.stages)) * trial_s / 60.0


def _duration_in_trials(stage: list[StudyStep]) -> float:
    """Return how long the rest of a stage takes on all cores, in multiples of one trial's time."""
    costs = [step.cost for step in stage if not _summary_file(step).exists()]
    if len(stage) == 1:
        return sum(costs) / CORES  # A step that is alone in its stage fills the cores itself.
    return max([sum(costs) / CORES, *costs])


def run_study(design: StudyDesign) -> None:
    """Run the stages in order, and the steps of each side by side, the longest first."""
    for stage in design.stages:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(_run_step, sorted(stage, key=lambda step: -step.cost)))


def _summary_file(step: StudyStep) -> Path:
    """Return the file of what the command printed. It is written last, and marks the step done."""
    return step.out.with_suffix(".json")


def _run_step(step: StudyStep) -> None:
    if _summary_file(step).exists():
        return
    words = step.argv
    if step.out.exists():
        if words[0] != "tendon":
            return  # What `tendon-train` writes appears only when it is whole.
        words = [*words, "--resume"]
    print(f"==> {shlex.join(words)}", file=sys.stderr, flush=True)
    process = subprocess.run(
        [Path(sys.executable).with_name(words[0]), *words[1:], "--json"],
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    if process.returncode:
        raise TendonError(
            f"the step that writes {step.out} ended with status {process.returncode}. Run the "
            "same command to go on. To repeat that step from its start, first remove what it wrote"
        )
    with atomic_replace(_summary_file(step)) as scratch:
        scratch.write_bytes(process.stdout)
