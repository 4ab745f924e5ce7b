"""Reports a training run's progress: in a bar, to TensorBoard, and as the learning curve."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Self

import numpy as np
from tqdm import tqdm

from tendon_wbc_training.tracking.learning.event_file import EventFile
from tendon_wbc_training.tracking.learning.ranks import Ranks

SECONDS_PER_ROW = 10.0
CURVE_COLUMNS = (
    "minutes",
    "reward",
    "falls_per_minute",
    "joint_mae",
    "randomisation",
    "action_std",
    "sampling/motion_entropy",
    "sampling/segment_entropy",
)
BAR_FORMAT = "{desc}: {percentage:3.0f}% |{bar}| {remaining} left{postfix}"


class Progress:
    """Averages a run's figures into rows of `curve`. Only the first rank displays them."""

    def __init__(
        self, out: Path, curve: list[dict[str, float]], samples: int, share: float, ranks: Ranks
    ) -> None:
        is_first_rank = ranks.rank == 0
        self._curve, self._samples = curve, samples
        self._unwritten: list[dict[str, float]] = []
        self._event_file = EventFile(out, first_step=samples + 1) if is_first_rank else None
        self._bar = tqdm(
            desc=f"On {ranks.device}",
            total=1.0,
            initial=share,
            bar_format=BAR_FORMAT,
            smoothing=0.05,
            mininterval=0.5 if sys.stderr.isatty() else 30.0,
            maxinterval=60.0,
            disable=not is_first_rank,
            postfix="starting, which can take minutes if code must be compiled",
        )

    def add(self, figures: dict[str, float], samples: int, share: float) -> None:
        """Add one iteration's figures, whose `minutes` is the training time of all stages.

        `samples` is the total so far, and `share` is the fraction of this stage that is done.
        """
        self._unwritten.append(figures)
        self._samples = samples
        if 60.0 * (figures["minutes"] - self._unwritten[0]["minutes"]) >= SECONDS_PER_ROW:
            self._write_row()
        self._bar.update(share - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self._bar):
            if self._unwritten:
                self._write_row()

    def _write_row(self) -> None:
        means = {
            name: float(np.mean([figures[name] for figures in self._unwritten if name in figures]))
            for name in self._unwritten[-1]
        }
        means["minutes"] = self._unwritten[-1]["minutes"]
        self._unwritten.clear()
        row = {name: float(f"{means[name]:.4g}") for name in CURVE_COLUMNS}
        self._curve.append({"samples": self._samples, **row})
        self._bar.set_postfix_str(
            f"{self._samples / 1e6:.1f} M samples in all, reward {row['reward']:.2f}, "
            f"{row['falls_per_minute']:.1f} falls a minute, joint MAE {row['joint_mae']:.3f}",
            refresh=False,
        )
        if self._event_file:
            self._event_file.add_scalars(means, self._samples)
