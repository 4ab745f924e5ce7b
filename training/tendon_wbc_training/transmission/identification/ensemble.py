"""An ensemble of small networks that predicts what a linear model has missed."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tendon_wbc.signals import Array
from tendon_wbc_training.transmission.data.log import Rows
from tendon_wbc_training.transmission.data.tensors import tensor
from tendon_wbc_training.transmission.identification.regression import standardised

MEMBERS = 4
HIDDEN = 64
STEPS = 1500
BATCH = 128
MAX_FEATURE = 8.0
"""Features are clipped at this many standard deviations."""
VARIANCE_FLOOR = 0.03
"""Whitening adds this to each direction's variance, so that it does not magnify mere noise."""


def predict_residual(
    inputs: Array, correlated_inputs: Array, residual: Array, training: Rows, tuning: Rows
) -> Array:
    """Train on the training rows, and return the predicted residual of every row.

    All the inputs are standardised, and the correlated ones are whitened too. The prediction is
    shrunk to the share of it that the tuning rows confirm.
    """
    features = np.hstack([standardised(inputs, training), _whitened(correlated_inputs, training)])
    scale = np.maximum(residual[training].std(axis=0), 1e-9)
    x, y = tensor(features.clip(-MAX_FEATURE, MAX_FEATURE)), tensor(residual / scale)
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
        predicted = scale * ensemble(x.expand(MEMBERS, -1, -1)).mean(dim=0).numpy()
    agreement = (predicted * residual)[tuning].sum(axis=0)
    confirmed_share = agreement / ((predicted[tuning] ** 2).sum(axis=0) + 1e-18)
    return predicted * np.clip(confirmed_share, 0.0, 1.0)


def _whitened(inputs: Array, training: Rows) -> Array:
    inputs = standardised(inputs, training)
    values, vectors = np.linalg.eigh(np.cov(inputs[training].T))
    return inputs @ vectors / np.sqrt(values + VARIANCE_FLOOR) @ vectors.T


class _Ensemble(nn.Module):
    """ReLU networks side by side, on (members, batch, inputs). Their outputs start at zero."""

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        weights = [
            torch.randn(MEMBERS, inputs, outputs) / inputs**0.5
            for inputs, outputs in pairwise(sizes)
        ]
        self.weights = nn.ParameterList([*weights[:-1], 0.0 * weights[-1]])
        self.biases = nn.ParameterList(torch.zeros(MEMBERS, 1, size) for size in sizes[1:])

    def forward(self, x: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if layer else x, weight)
        return x
