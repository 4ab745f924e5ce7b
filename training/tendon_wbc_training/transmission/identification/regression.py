"""Least squares, plain and ridge."""

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.log import Rows

PENALTIES = np.logspace(-8, 1, 19)
LEAST_SPREAD = 1e-3
"""Or an input that was at rest in training would be magnified without bound once it moves."""


def least_squares(inputs: Array, outputs: Array) -> tuple[Array, Array]:
    """The weights, as (inputs, outputs), and the intercepts."""
    middle, level = inputs.mean(axis=0), outputs.mean(axis=0)
    weights = np.linalg.lstsq(inputs - middle, outputs - level)[0]
    return weights, level - middle @ weights


def standardised(values: Array, rows: Rows) -> Array:
    return (values - values[rows].mean(axis=0)) / np.maximum(values[rows].std(axis=0), LEAST_SPREAD)


def tuned_ridge(
    inputs: Array, outputs: Array, training: Rows, tuning: Rows, widths: list[int]
) -> Array:
    """Predicts every row. Each output takes the penalty, and the number of leading inputs among
    `widths`, that do best on the tuning rows, and is then fitted on both kinds of row.
    """
    fitted = np.r_[training, tuning]
    x, level = standardised(inputs, fitted), outputs[fitted].mean(axis=0)
    y = outputs - level
    first, both = ((x[rows].T @ x[rows], x[rows].T @ y[rows]) for rows in (training, fitted))
    least, predicted = np.full(y.shape[1], np.inf), np.zeros_like(y)
    for width in widths:
        tried, final = (
            _path(gram[:width, :width], moment[:width], len(fitted))
            for gram, moment in (first, both)
        )
        errors = ((x[tuning, :width] @ tried - y[tuning]) ** 2).mean(axis=1)
        for k in np.flatnonzero(errors.min(axis=0) < least):
            least[k] = errors[:, k].min()
            predicted[:, k] = x[:, :width] @ final[errors[:, k].argmin(), :, k]
    return predicted + level


def _path(gram: Array, moment: Array, rows: int) -> Array:
    """The weights under each penalty, as (penalties, inputs, outputs)."""
    values, vectors = np.linalg.eigh(gram)
    return vectors @ (vectors.T @ moment / (values + rows * PENALTIES[:, None])[:, :, None])
