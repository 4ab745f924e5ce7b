"""Three predictions of each joint's next position (equation 22), scored on held-out rows.

static   an affine map of the chain's commands
linear   ridge regression on the history of all that was logged of the chain
model    from the same history: the physics where there is any, play operators, and a network
"""

from itertools import combinations, pairwise

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.identification.backlash import play
from tendon_wbc_training.transmission.identification.forward_model import COMMANDS
from tendon_wbc_training.transmission.identification.identify import tensor
from tendon_wbc_training.transmission.identification.regression import (
    least_squares,
    standardised,
    tuned_ridge,
)
from tendon_wbc_training.transmission.log import (
    FITTED,
    HELD_OUT,
    SIGNALS,
    TRAINING,
    TUNING,
    Log,
    Rows,
)

DEPTHS = (1, 2, 4, 8, 16, 32)
"""Samples of history that ridge may choose from."""
MAX_INPUTS, MAX_ROWS = 700, 20_000
RECENT = 3
PLAY_WIDTHS_RAD = np.array([0.005, 0.015, 0.04, 0.1, 0.25])
COUPLED = 0.1
MAX_PAIRS = 6
MEMBERS, HIDDEN, STEPS, BATCH = 4, 64, 1500, 128


def static_map(log: Log) -> tuple[Array, Array]:
    """q ≈ A command + a, within each chain."""
    rows, count = log.windows(0, 1, *FITTED), len(log.joints)
    command, joint_pos = log.signals["command"][rows], log.signals["joint_pos"][rows + 1]
    matrix, offset = np.zeros((count, count)), np.zeros(count)
    for chain in log.chains:
        weights, offset[chain] = least_squares(command[:, chain], joint_pos[:, chain])
        matrix[np.ix_(chain, chain)] = weights.T
    return matrix, offset


def heldout_errors(log: Log, physics: Array | None) -> dict[str, Array]:
    """The RMS for each joint. `physics` is that model's prediction, for each row of the log."""
    parts = [log.windows(COMMANDS, 1, part) for part in (TRAINING, TUNING, HELD_OUT)]
    parts = [own[:: 1 + len(own) // MAX_ROWS] for own in parts]
    rows = np.concatenate(parts)
    training, tuning, held_out = np.split(np.arange(len(rows)), np.cumsum([*map(len, parts[:2])]))
    now, after = log.signals["joint_pos"][rows], log.signals["joint_pos"][rows + 1]
    matrix, offset = static_map(log)
    predicted = {"static": log.signals["command"][rows] @ matrix.T + offset}
    predicted |= {name: now.copy() for name in ("linear", "model")}
    if physics is not None:
        predicted["physics"] = physics[rows]
    for chain in tqdm(log.chains, "held-out errors", disable=None):
        history = _history(log, rows, chain)
        depth, width = len(history), history.shape[2]
        inputs, step = _as_changes(history), (after - now)[:, chain]
        widths = [own * width for own in DEPTHS if own <= depth]
        linear = tuned_ridge(inputs, step, training, tuning, widths)
        terms = [linear, _play_steps(history[:, :, : len(chain)], matrix[np.ix_(chain, chain)])]
        if physics is not None:
            terms.append((physics[rows] - now)[:, chain])
        features = np.hstack([*terms, inputs[:, : RECENT * width]])
        # What is added to ridge is not extrapolated.
        features = features.clip(features[training].min(axis=0), features[training].max(axis=0))
        first = linear + tuned_ridge(features, step - linear, training, tuning, [features.shape[1]])
        directions = np.tanh(3.0 * standardised(inputs[:, width : 2 * width], training))
        rest = _network(np.hstack([first, directions]), features, step - first, training, tuning)
        predicted["linear"][:, chain] += linear
        predicted["model"][:, chain] += first + rest
    return {
        name: np.sqrt(((own - after)[held_out] ** 2).mean(axis=0))
        for name, own in predicted.items()
    }


def _history(log: Log, rows: Rows, chain: list[int]) -> Array:
    """(samples, rows, signals × joints), oldest first. A stretch's first sample pads it."""
    logged = [log.signals[name] for name in ("command", *SIGNALS) if name in log.signals]
    values = np.hstack([own[:, chain] for own in logged])
    depth = max(own for own in DEPTHS if own <= COMMANDS or own * values.shape[1] <= MAX_INPUTS)
    first = np.searchsorted(log.stretch, log.stretch[rows])
    return values[np.maximum(rows + np.arange(1 - depth, 1)[:, None], first)]


def _as_changes(history: Array) -> Array:
    """The newest sample, and then the steps to it, newest first: those are far less alike."""
    return np.hstack([history[-1], *np.diff(history, axis=0)[::-1]])


def _play_steps(commands: Array, matrix: Array) -> Array:
    """How far the newest command moves the far end of a backlash, for several widths.

    A cable that serves two joints goes slack with the sum or the difference of their commands.
    """
    pull = np.abs(matrix) / np.maximum(np.abs(np.diag(matrix)), 1e-9)[:, None]
    coupling = {
        pair: max(pull[pair], pull[pair[::-1]]) for pair in combinations(range(len(pull)), 2)
    }
    pairs = sorted(
        (pair for pair in coupling if coupling[pair] > COUPLED), key=coupling.__getitem__
    )
    mixed = [
        commands[..., a] + sign * commands[..., b]
        for a, b in pairs[-MAX_PAIRS:]
        for sign in (1, -1)
    ]
    before, after = play(np.dstack([commands, *mixed]), PLAY_WIDTHS_RAD)[-2:]
    return (after - before).reshape(len(after), -1)


def _network(plain: Array, alike: Array, missed: Array, training: Rows, tuning: Rows) -> Array:
    """What an ensemble adds, trusted as far as the tuning rows bear it out."""
    alike = standardised(alike, training)
    values, vectors = np.linalg.eigh(np.cov(alike[training].T))
    whitened = alike @ vectors / np.sqrt(values + 0.03) @ vectors.T
    scale = np.maximum(missed[training].std(axis=0), 1e-9)
    x, y = (
        tensor(np.hstack([standardised(plain, training), whitened]).clip(-8.0, 8.0)),
        tensor(missed / scale),
    )
    ensemble = _Ensemble([x.shape[1], HIDDEN, HIDDEN, y.shape[1]])
    optimiser = torch.optim.AdamW(ensemble.parameters(), 0.01, weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        batch = torch.as_tensor(training)[torch.randint(len(training), (MEMBERS, BATCH))]
        optimiser.zero_grad()
        nn.functional.huber_loss(ensemble(x[batch]), y[batch]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        added = scale * ensemble(x.expand(MEMBERS, -1, -1)).mean(dim=0).numpy()
    borne_out = (added * missed)[tuning].sum(axis=0) / ((added[tuning] ** 2).sum(axis=0) + 1e-18)
    return added * np.clip(borne_out, 0.0, 1.0)


class _Ensemble(nn.Module):
    """Networks side by side, from (members, batch, inputs). They start at zero."""

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        weights = [torch.randn(MEMBERS, a, b) / a**0.5 for a, b in pairwise(sizes)]
        self.weights = nn.ParameterList([*weights[:-1], 0.0 * weights[-1]])
        self.biases = nn.ParameterList(torch.zeros(MEMBERS, 1, size) for size in sizes[1:])

    def forward(self, x: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if layer else x, weight)
        return x
