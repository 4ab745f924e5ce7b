"""Transmission logs that tests write, and changes to them."""

from dataclasses import replace

import numpy as np

from tendon_wbc_training.transmission.data.csv_log import COLUMNS
from tendon_wbc_training.transmission.log import Log

UNIT = {"unit": 3, "delay_ms": 10}
BACKLASH = {"a": 0.03, "b": 0.1}


def wrist(rows=1500, seed=0):
    """Two coupled cables with backlash, logged at 4 Hz with no motor feedback, by column."""
    rng = np.random.default_rng(seed)
    command = np.cumsum(np.repeat(rng.normal(0, 0.04, (rows // 5, 2)), 5, axis=0), axis=0)
    command, widths = np.sin(command), np.array(list(BACKLASH.values()))
    cable = [command[0]]
    for row in command[:-1]:
        cable.append(np.clip(cable[-1], row - widths, row + widths))
    joint = np.array(cable) @ [[1.0, 0.3], [0.0, 0.9]] + rng.normal(0, 0.001, (rows, 2))
    columns = {"time": 0.25 * np.arange(rows)}
    for kind, values in (("command", command), ("joint", joint)):
        columns |= {f"{kind}.{name}": values[:, k] for k, name in enumerate(BACKLASH)}
    return columns


def columns_of(log, without=()):
    columns = {"time": 0.02 * np.arange(len(log)), "trajectory": log.trajectory}
    for kind, signal in COLUMNS.items():
        if kind not in without:
            columns |= {f"{kind}.{n}": log.signals[signal][:, j] for j, n in enumerate(log.joints)}
    return columns


def write_csv(path, columns):
    rows = zip(
        *([name, *map(str, np.asarray(own).tolist())] for name, own in columns.items()), strict=True
    )
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


def changed(log, joint=slice(None), **edits):
    """Each edit maps one signal's values at that joint to new ones."""
    (recording,) = log.recordings
    signals = {name: values.copy() for name, values in recording.signals.items()}
    for name, edit in edits.items():
        signals[name][:, joint] = edit(signals[name][:, joint])
    return Log([replace(recording, signals=signals)])
