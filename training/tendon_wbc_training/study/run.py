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
    """From the time of one trial on this machine."""
    Loop(resolve(Settings()))  # The first one also pays for imports.
    began = time.perf_counter()
    Loop(resolve(Settings(mapping="on"))).finish()
    trial, total = time.perf_counter() - began, 0.0
    for stage in design.stages:
        costs = [step.cost for step in stage if not _summary(step).exists()]
        total += max(sum(costs) / CORES, max(costs, default=0.0) if len(stage) > 1 else 0.0)
    return total * trial / 60.0


def run(design: StudyDesign) -> None:
    for stage in design.stages:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(_run, sorted(stage, key=lambda step: -step.cost)))


def _summary(step: StudyStep) -> Path:
    """What the command printed. It is written last, and marks the step as done."""
    return step.out.with_suffix(".json")


def _run(step: StudyStep) -> None:
    resumes = step.argv[0] == "tendon"  # What the others write appears only when it is whole.
    if _summary(step).exists() or (step.out.exists() and not resumes):
        return
    words = step.argv + ["--resume"] * step.out.exists()
    print(f"==> {shlex.join(words)}", file=sys.stderr, flush=True)
    done = subprocess.run(
        [Path(sys.executable).with_name(words[0]), *words[1:], "--json"],
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    if done.returncode:
        raise TendonError(
            f"that step ended with status {done.returncode}; run again to go on, or to repeat it "
            f"from its start, first remove {step.out}"
        )
    with atomic_replace(_summary(step)) as scratch:
        scratch.write_bytes(done.stdout)
