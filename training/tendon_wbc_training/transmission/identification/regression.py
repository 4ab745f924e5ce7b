"""Least squares, plain and ridge. Inputs and outputs have a row for each sample."""

import numpy as np

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import Rows

PENALTIES = np.logspace(-8, 1, 19)
"""The ridge penalties per sample that tuning chooses from."""
MIN_STD = 1e-3
"""The least standard deviation, so that an input at rest in training is not magnified unduly."""


def least_squares(inputs: Array, outputs: Array) -> tuple[Array, Array]:
    """Return the weights, as (inputs, outputs), and the intercepts."""
    input_mean, output_mean = inputs.mean(axis=0), outputs.mean(axis=0)
    weights = np.linalg.lstsq(inputs - input_mean, outputs - output_mean)[0]
    return weights, output_mean - input_mean @ weights


def standardised(values: Array, rows: Rows) -> Array:
    """Return all the values, scaled so that those of `rows` have mean 0 and deviation 1."""
    return (values - values[rows].mean(axis=0)) / np.maximum(values[rows].std(axis=0), MIN_STD)


def tuned_ridge(
    inputs: Array, outputs: Array, training: Rows, tuning: Rows, input_counts: list[int]
) -> Array:
    """Return ridge regression's prediction for every row.

    Each output takes the penalty, and the number of leading inputs among `input_counts`, that do
    best on the tuning rows. It is then fitted on the training and tuning rows together.
    """
    fitted = np.r_[training, tuning]
    output_mean = outputs[fitted].mean(axis=0)
    x, y = standardised(inputs, fitted), outputs - output_mean
    training_gram, training_moment = x[training].T @ x[training], x[training].T @ y[training]
    fitted_gram, fitted_moment = x[fitted].T @ x[fitted], x[fitted].T @ y[fitted]
    best_error = np.full(y.shape[1], np.inf)
    predicted = np.zeros_like(y)
    for n in input_counts:
        trial_weights = _ridge_path(training_gram[:n, :n], training_moment[:n], len(fitted))
        final_weights = _ridge_path(fitted_gram[:n, :n], fitted_moment[:n], len(fitted))
        errors = ((x[tuning, :n] @ trial_weights - y[tuning]) ** 2).mean(axis=1)
        for output in np.flatnonzero(errors.min(axis=0) < best_error):
            penalty = errors[:, output].argmin()
            best_error[output] = errors[penalty, output]
            predicted[:, output] = x[:, :n] @ final_weights[penalty, :, output]
    return predicted + output_mean


def _ridge_path(gram: Array, moment: Array, samples: int) -> Array:
    """Return the weights under each penalty, as (penalties, inputs, outputs), from XᵀX and XᵀY."""
    values, vectors = np.linalg.eigh(gram)
    return vectors @ (vectors.T @ moment / (values + samples * PENALTIES[:, None])[:, :, None])
