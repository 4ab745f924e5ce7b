"""Transmission logs that tests write, and changes to them."""

from dataclasses import replace

import numpy as np

from tendon_wbc_training.transmission.data.csv_log import COLUMNS
from tendon_wbc_training.transmission.data.log import TransmissionLog

UNIT = {"unit": 3, "delay_ms": 10}
BACKLASH = {"a": 0.03, "b": 0.1}


def wrist_columns(rows=1500, seed=0):
    """Return the CSV columns of two coupled cables with backlash, at 4 Hz and with no motors."""
    rng = np.random.default_rng(seed)
    command = np.cumsum(np.repeat(rng.normal(0, 0.04, (rows // 5, 2)), 5, axis=0), axis=0)
    command = np.sin(command)
    widths = np.array(list(BACKLASH.values()))
    cable = [command[0]]
    for row in command[:-1]:
        cable.append(np.clip(cable[-1], row - widths, row + widths))
    joint = np.array(cable) @ [[1.0, 0.3], [0.0, 0.9]] + rng.normal(0, 0.001, (rows, 2))
    columns = {"time": 0.25 * np.arange(rows)}
    for prefix, values in (("command", command), ("joint", joint)):
        columns |= {f"{prefix}.{name}": values[:, k] for k, name in enumerate(BACKLASH)}
    return columns


def columns_of(log, without=()):
    """Return a log as CSV columns, leaving out those with these prefixes."""
    columns = {"time": 0.02 * np.arange(len(log)), "trajectory": log.trajectory}
    for prefix, signal in COLUMNS.items():
        if prefix not in without:
            columns |= {
                f"{prefix}.{n}": log.signals[signal][:, j] for j, n in enumerate(log.joints)
            }
    return columns


def write_csv(path, columns):
    cells = [[name, *map(str, np.asarray(values).tolist())] for name, values in columns.items()]
    rows = zip(*cells, strict=True)
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


def edited_log(log, joint=slice(None), **edits):
    """Return a copy of the log, in which each edit has mapped one signal's values at this joint."""
    (recording,) = log.recordings
    signals = {name: values.copy() for name, values in recording.signals.items()}
    for name, edit in edits.items():
        signals[name][:, joint] = edit(signals[name][:, joint])
    return TransmissionLog([replace(recording, signals=signals)])
