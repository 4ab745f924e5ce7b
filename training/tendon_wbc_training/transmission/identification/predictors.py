"""Three predictions of each joint's next position (equation 22), scored on held-out rows.

static   an affine map of the chain's commands
linear   ridge regression on the history of all that was logged of the chain
model    from the same history: the physics where there is any, play operators, and a network

The physics has no ground contact, so on a standing robot ridge regression beats it.
"""

from itertools import combinations

import numpy as np
from tqdm import tqdm

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import (
    FITTED,
    HELD_OUT,
    SIGNALS,
    TRAINING,
    TUNING,
    Rows,
    TransmissionLog,
)
from tendon_wbc_training.transmission.identification.backlash import play_operator
from tendon_wbc_training.transmission.identification.ensemble import predict_residual
from tendon_wbc_training.transmission.identification.forward_model import COMMAND_HISTORY
from tendon_wbc_training.transmission.identification.regression import (
    least_squares,
    standardised,
    tuned_ridge,
)

HISTORY_LENGTHS = (1, 2, 4, 8, 16, 32)
"""The numbers of samples that ridge regression may choose from."""
MAX_INPUTS = 700
"""A longer history is left out if it would give ridge regression more inputs than this."""
MAX_ROWS_PER_SPLIT = 20_000
RECENT_SAMPLES = 3
"""How much of the history the nonlinear model sees directly."""
PLAY_HALF_WIDTHS_RAD = np.array([0.005, 0.015, 0.04, 0.1, 0.25])
"""The backlashes that the nonlinear model gets features for, each through a play operator."""
MIN_COUPLING = 0.1
MAX_COUPLED_PAIRS = 6
"""At most this many pairs of joints, coupled by over `MIN_COUPLING`, get backlash features."""


def fit_command_map(log: TransmissionLog) -> tuple[Array, Array]:
    """Return A and a of the `static` prediction, q ≈ A command + a, fitted within each chain."""
    rows, count = log.windows(0, 1, *FITTED), len(log.joints)
    command, joint_pos = log.signals["command"][rows], log.signals["joint_pos"][rows + 1]
    matrix, offset = np.zeros((count, count)), np.zeros(count)
    for chain in log.chains:
        weights, offset[chain] = least_squares(command[:, chain], joint_pos[:, chain])
        matrix[np.ix_(chain, chain)] = weights.T
    return matrix, offset


def heldout_errors(log: TransmissionLog, physics_prediction: Array | None) -> dict[str, Array]:
    """Return each predictor's RMS error for each joint, in rad.

    `physics_prediction` has the forward model's next joint positions, for each row of the log. If
    it is given, it is also scored alone, as `physics`.
    """
    rows, (training, tuning, held_out) = _sample_rows(log)
    joint_pos, next_joint_pos = log.signals["joint_pos"][rows], log.signals["joint_pos"][rows + 1]
    matrix, offset = fit_command_map(log)
    predicted = {
        "static": log.signals["command"][rows] @ matrix.T + offset,
        "linear": joint_pos.copy(),
        "model": joint_pos.copy(),
    }
    if physics_prediction is not None:
        predicted["physics"] = physics_prediction[rows]
    for chain in tqdm(log.chains, "held-out errors", disable=None):
        history = _signal_history(log, rows, chain)
        step = (next_joint_pos - joint_pos)[:, chain]
        nonlinear_features = [
            _backlash_steps(history[:, :, : len(chain)], matrix[np.ix_(chain, chain)])
        ]
        if physics_prediction is not None:
            nonlinear_features.append((predicted["physics"] - joint_pos)[:, chain])
        linear_step, model_step = _predict_steps(
            history, nonlinear_features, step, training, tuning
        )
        predicted["linear"][:, chain] += linear_step
        predicted["model"][:, chain] += model_step
    return {
        name: np.sqrt(((prediction - next_joint_pos)[held_out] ** 2).mean(axis=0))
        for name, prediction in predicted.items()
    }


def _sample_rows(log: TransmissionLog) -> tuple[Rows, list[Rows]]:
    """Return evenly spaced rows, and where among them the three splits lie."""
    splits = [log.windows(COMMAND_HISTORY, 1, split) for split in (TRAINING, TUNING, HELD_OUT)]
    splits = [rows[:: 1 + len(rows) // MAX_ROWS_PER_SPLIT] for rows in splits]
    ends = np.cumsum([len(rows) for rows in splits])
    return np.concatenate(splits), np.split(np.arange(ends[-1]), ends[:-1])


def _predict_steps(
    history: Array, nonlinear_features: list[Array], step: Array, training: Rows, tuning: Rows
) -> tuple[Array, Array]:
    """Return the `linear` and the `model` prediction of how far a chain's joints move in a sample.

    Only the model gets the `nonlinear_features`.
    """
    length, _, width = history.shape
    # The inputs are the newest sample and then the differences, newest first, since those are far
    # less correlated than the samples are.
    inputs = np.hstack([history[-1], *np.diff(history, axis=0)[::-1]])
    input_counts = [samples * width for samples in HISTORY_LENGTHS if samples <= length]
    linear = tuned_ridge(inputs, step, training, tuning, input_counts)

    features = np.hstack([linear, *nonlinear_features, inputs[:, : RECENT_SAMPLES * width]])
    # The features are clipped so that what is added to the linear prediction never extrapolates.
    features = features.clip(features[training].min(axis=0), features[training].max(axis=0))
    refined = linear + tuned_ridge(features, step - linear, training, tuning, [features.shape[1]])
    # This is a soft sign of each signal's last change, which is what dry friction depends on.
    directions = np.tanh(3.0 * standardised(inputs[:, width : 2 * width], training))
    network_inputs = np.hstack([refined, directions])
    residual = predict_residual(network_inputs, features, step - refined, training, tuning)
    return linear, refined + residual


def _signal_history(log: TransmissionLog, rows: Rows, chain: list[int]) -> Array:
    """Return the chain's signals up to each row, as (samples, rows, signals × joints).

    Samples run from oldest to newest, and the commands are the first columns. A segment's first
    sample pads the history.
    """
    signals = [log.signals[name] for name in ("command", *SIGNALS) if name in log.signals]
    values = np.hstack([signal[:, chain] for signal in signals])
    length = max(
        samples
        for samples in HISTORY_LENGTHS
        if samples <= COMMAND_HISTORY or samples * values.shape[1] <= MAX_INPUTS
    )
    segment_start = np.searchsorted(log.segment, log.segment[rows])
    return values[np.maximum(rows + np.arange(1 - length, 1)[:, None], segment_start)]


def _backlash_steps(commands: Array, matrix: Array) -> Array:
    """Return how far the newest command moves the far end of a backlash, for several widths.

    A cable that serves two joints goes slack with the sum or the difference of their commands, so
    those of the most strongly coupled pairs are included.
    """
    relative = np.abs(matrix) / np.maximum(np.abs(np.diag(matrix)), 1e-9)[:, None]
    coupling = np.maximum(relative, relative.T)
    pairs = [pair for pair in combinations(range(len(matrix)), 2) if coupling[pair] > MIN_COUPLING]
    pairs.sort(key=lambda pair: coupling[pair])
    combined = [
        commands[..., first] + sign * commands[..., second]
        for first, second in pairs[-MAX_COUPLED_PAIRS:]
        for sign in (1, -1)
    ]
    before, after = play_operator(np.dstack([commands, *combined]), PLAY_HALF_WIDTHS_RAD)[-2:]
    return (after - before).reshape(len(after), -1)
