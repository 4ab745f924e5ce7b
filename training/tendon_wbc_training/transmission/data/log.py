"""Recorded motor commands and their effects, split into training, tuning and held-out rows.

No training pair spans a lost tick, a late command, a change of gains, a row with a missing value, a
clock that stands or goes back, or a gap. A fifth of the rows is held out in whole trajectories:
sines, clips or labels. If there is only one, or none of a fitting size, the last fifth is held out.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tendon_wbc.errors import InputError, MismatchError
from tendon_wbc.robot.calibration import Calibration, EncoderPair, Origin
from tendon_wbc.runtime.settings import PolicySettings
from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.copies import have_common_rows

Rows = NDArray[np.intp]
SIGNALS = ("joint_pos", "joint_vel", "motor_pos", "motor_vel", "motor_current")
TRAINING, TUNING, HELD_OUT = 0, 1, 2
"""The splits of a log. Tuning rows choose hyperparameters, and held-out rows only score."""
FITTED = (TRAINING, TUNING)
HELD_OUT_SHARE = 0.2
TUNING_SHARE = 0.125
"""The share for tuning, out of the rows that are not held out."""
TUNING_BLOCKS = 40
"""If whole trajectories cannot give that share, the rows are cut into this many blocks instead."""
MAX_CHOSEN_SHARE = 0.6
"""Whole groups are not set aside if they would be more than this share of the rows."""


@dataclass(frozen=True)
class TransmissionRecording:
    """One bag or CSV file. Row t of a signal holds a state, or the command that answered it."""

    path: Path
    sha256: str
    joints: list[str]
    period_s: float
    signals: dict[str, Array]
    """`command`, `joint_pos`, and whichever others were measured, as (rows, joints)."""
    labels: list[str]
    """The name of each row's trajectory. Recordings that share a label share that trajectory."""
    follows: NDArray[np.bool_]
    """Whether each row directly follows the previous one, with no sample lost in between."""
    origin: Origin
    calibration: Calibration | None
    """The calibration that the commands were made with, if the robot is known."""
    gains: Array | None
    """kp and kd of the ideal joint servo that the motors stood in for, as (2, joints)."""
    standing: bool = False
    """Whether the robot stood on the floor, rather than hanging on the gantry."""
    settings: PolicySettings | None = None
    """The names of its robot, MJCF and policy, if the robot is known."""
    is_bag: bool = False


@dataclass(frozen=True)
class TransmissionLog:
    """Recordings of one unit, joined end to end into one table of rows."""

    recordings: list[TransmissionRecording]
    notes: list[str] = field(default_factory=list)
    """What the user is to be told about how the files were read."""

    def __post_init__(self) -> None:
        path_by_hash: dict[str, Path] = {}
        for recording in self.recordings:
            if duplicate := path_by_hash.get(recording.sha256):
                raise InputError(f"{recording.path}: is the same recording as {duplicate}")
            path_by_hash[recording.sha256] = recording.path
            _require_compatible(recording, self.recordings[0])
        for earlier, later in combinations(self.recordings, 2):
            # Bags that play the same trajectory give it one label, which keeps it in one split.
            if not (earlier.is_bag and later.is_bag) and have_common_rows(
                earlier.signals, later.signals
            ):
                raise InputError(
                    f"{later.path}: is a copy of {earlier.path}, in whole or in part; "
                    "give each recording once"
                )

    def __len__(self) -> int:
        return len(self.recording_index)

    @property
    def joints(self) -> list[str]:
        return self.recordings[0].joints

    @property
    def calibration(self) -> Calibration | None:
        """The calibration that the first recording was made with, if the robot is known."""
        return self.recordings[0].calibration

    @property
    def chains(self) -> list[list[int]]:
        """The groups of joints that cables couple. An unknown robot is taken as one group."""
        if self.calibration is None:
            return [list(range(len(self.joints)))]
        return self.calibration.robot.chains

    @property
    def gearing(self) -> Array:
        """The size of each motor's ratio. That of an unknown robot is taken as 1."""
        return self.calibration.gearing if self.calibration else np.ones(len(self.joints))

    def seen_from_joints(self) -> "TransmissionLog":
        """Return the log that the mechanism would give with ratios of 1, without `kp` and `kd`."""
        gearing, calibration = self.gearing, self.calibration
        if calibration is None or (gearing == 1.0).all():
            return self
        matrix, offset = calibration.matrix / gearing[:, None], calibration.offset / gearing
        ungeared = Calibration(calibration.robot, matrix, offset, calibration.origin)
        factors = dict.fromkeys(SIGNALS, np.ones_like(gearing)) | {"motor_current": gearing}
        factors |= dict.fromkeys(("command", "motor_pos", "motor_vel"), 1.0 / gearing)
        recordings = []
        for recording in self.recordings:
            logged = recording.signals
            signals = {name: logged[name] * factors[name] for name in logged if name in factors}
            recordings.append(replace(recording, signals=signals, calibration=ungeared))
        return TransmissionLog(recordings, self.notes)

    @property
    def seconds(self) -> float:
        return sum(len(recording.follows) * recording.period_s for recording in self.recordings)

    @cached_property
    def signals(self) -> dict[str, Array]:
        """The signals that every recording has, as (rows, joints)."""
        return {
            name: np.concatenate([recording.signals[name] for recording in self.recordings])
            for name in self.recordings[0].signals
            if all(name in recording.signals for recording in self.recordings)
        }

    @cached_property
    def recording_index(self) -> Rows:
        """The number of each row's recording."""
        lengths = [len(recording.follows) for recording in self.recordings]
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def standing(self) -> NDArray[np.bool_]:
        """Whether the robot stood on the floor, for each row."""
        return np.array([recording.standing for recording in self.recordings])[self.recording_index]

    @cached_property
    def trajectory(self) -> Rows:
        """The number of each row's trajectory."""
        numbers: dict[str, int] = {}
        labels = (label for recording in self.recordings for label in recording.labels)
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])

    @cached_property
    def split(self) -> Rows:
        """TRAINING, TUNING or HELD_OUT, for each row. Where it can, it keeps trajectories whole."""
        split = np.full(len(self), TRAINING)
        for new_split, share in ((HELD_OUT, HELD_OUT_SHARE), (TUNING, TUNING_SHARE)):
            remaining = np.flatnonzero(split == TRAINING)
            position = np.arange(len(remaining))
            chosen = _choose_groups(self.trajectory[remaining], share)
            if chosen is None and new_split == TUNING:
                # Blocks are taken from all over, since the end may show only a robot at rest.
                chosen = _choose_groups(position * TUNING_BLOCKS // len(remaining), share)
            if chosen is None:
                chosen = position >= (1.0 - share) * len(remaining)
            split[remaining[chosen]] = new_split
        return split

    @cached_property
    def segment(self) -> Rows:
        """The number of each row's segment: consecutive samples of one trajectory and one split."""
        begins = ~np.concatenate([recording.follows for recording in self.recordings])
        begins[1:] |= (np.diff(self.trajectory) != 0) | (np.diff(self.split) != 0)
        return np.cumsum(begins)

    def windows(self, before: int, after: int, *splits: int) -> Rows:
        """Return the rows of these splits around which a whole window fits in one segment.

        The window runs from `before` samples before the row to `after` samples after it.
        """
        rows = np.arange(before, len(self) - after)
        unbroken = self.segment[rows - before] == self.segment[rows + after]
        rows = rows[unbroken & np.isin(self.split[rows], splits)]
        if not len(rows):
            raise InputError(
                f"these {self.seconds:.0f} s have too few unbroken runs of {before + after + 1} "
                "samples to train on some and check on others; record more"
            )
        return rows


def _require_compatible(recording: TransmissionRecording, first: TransmissionRecording) -> None:
    path = recording.path
    if recording.origin != first.origin:
        raise MismatchError(
            f"{path}: is from {recording.origin}, but {first.path} is from {first.origin}"
        )
    if _encoders(recording) != _encoders(first):
        raise MismatchError(
            f"{path}: has other encoder signs or zeros than {first.path}; "
            "give only recordings that were made after the same commissioning"
        )
    if recording.joints != first.joints:
        raise MismatchError(f"{path}: has other joints than {first.path}")
    # The tolerance is wide, since irregular logs differ by more than a clock would explain.
    if not 2 / 3 < recording.period_s / first.period_s < 3 / 2:
        raise MismatchError(
            f"{path}: has a sample every {recording.period_s:.3g} s, "
            f"and {first.path} every {first.period_s:.3g} s"
        )


def _encoders(recording: TransmissionRecording) -> list[EncoderPair | None]:
    if recording.calibration is None:
        return []
    return [cable.encoders for cable in recording.calibration.to_schema().motors.values()]


def _choose_groups(groups: Rows, share: float) -> NDArray[np.bool_] | None:
    """Return a mask of whole random groups that make up about this share of the rows.

    `groups` has each row's group. The result is None if no such choice comes near the share.
    """
    numbers, sizes = np.unique(groups, return_counts=True)
    wanted_rows = share * len(groups)
    chosen, chosen_rows = [], 0
    # A regular choice, such as every fifth trajectory, could always pick the same motor of a chain.
    for k in np.random.default_rng(0).permutation(len(numbers)):
        if abs(chosen_rows + sizes[k] - wanted_rows) < abs(chosen_rows - wanted_rows):
            chosen.append(numbers[k])
            chosen_rows += sizes[k]
    if not chosen:
        chosen, chosen_rows = [numbers[sizes.argmin()]], sizes.min()
    is_near_share = wanted_rows / 2 <= chosen_rows <= MAX_CHOSEN_SHARE * len(groups)
    return np.isin(groups, chosen) if is_near_share else None
