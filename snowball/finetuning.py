"""The paper's fine-tuning of the classifier g(x) = sigmoid(w . f(x) + b). Only w and b learn."""

from dataclasses import dataclass

import numba
import numpy as np

from .config import SnowballConfig
from .linear import Linear
from .vectors import as_float32

WEIGHT_DECAY = 1e-5


@dataclass(frozen=True)
class Batches:
    """For each epoch, the order of the positives, and as many freshly drawn negatives."""

    positives: np.ndarray  # (epochs, positives)
    negatives: np.ndarray


def draw_batches(
    n_positives: int, n_negatives: int, epochs: int, rng: np.random.Generator
) -> Batches:
    order = rng.permuted(np.tile(np.arange(n_positives), (epochs, 1)), axis=1)
    return Batches(order, rng.integers(n_negatives, size=order.shape))


def finetune(
    positives: np.ndarray,
    negatives: np.ndarray,
    first_weights: np.ndarray,
    config: SnowballConfig,
    rng: np.random.Generator,
    refused: np.ndarray | None = None,
) -> Linear:
    """Fit g anew. `refused` are the user's negatives: each batch gets one, at the full weight."""
    positives = as_float32(positives)
    batches = draw_batches(
        len(positives), len(negatives), config.bounded(config.finetune_epochs), rng
    )
    if config.dropout:
        kept = rng.random(positives.shape) >= config.dropout
        positives = (positives * kept / (1 - config.dropout)).astype(np.float32)
    fitted = _adam(
        positives,
        negatives,
        positives[:0] if refused is None else as_float32(refused),
        batches.positives,
        batches.negatives,
        np.append(first_weights, 0).astype(np.float32),
        config.batch_size,
        config.learning_rate,
        config.mu,
    )
    return Linear(fitted[:-1], float(fitted[-1]))


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _adam(
    positives: np.ndarray,
    negatives: np.ndarray,
    refused: np.ndarray,
    positive_rows: np.ndarray,
    negative_rows: np.ndarray,
    weights: np.ndarray,
    batch_size: int,
    rate: float,
    mu: float,
) -> np.ndarray:
    """Minimise -(sum_Sb log g(x) + mu * sum_Tb log(1 - g(x))) / (|Sb| + |Tb|); b is `weights[-1]`.

    An episode takes thousands of these tiny steps, and in torch each costs far more to dispatch.
    """
    gradient, mean, square = np.zeros_like(weights), np.zeros_like(weights), np.zeros_like(weights)
    epochs, n_positives = positive_rows.shape
    step = 0
    for epoch in range(epochs):
        for start in range(0, n_positives, batch_size):
            stop = min(start + batch_size, n_positives)
            share = 1 / (2 * (stop - start))
            gradient[:] = 0
            for place in range(start, stop):
                _add_gradient(gradient, weights, positives[positive_rows[epoch, place]], 1, share)
                negative = negatives[negative_rows[epoch, place]]
                _add_gradient(gradient, weights, negative, 0, mu * share)
            if len(refused):
                _add_gradient(gradient, weights, refused[step % len(refused)], 0, 0.5)
            step += 1
            size, scale = np.float32(rate / (1 - 0.9**step)), np.float32(1 / (1 - 0.999**step))
            for j in range(len(weights)):
                g = gradient[j] + np.float32(WEIGHT_DECAY) * weights[j]
                mean[j] += np.float32(0.1) * (g - mean[j])
                square[j] += np.float32(0.001) * (g * g - square[j])
                weights[j] -= size * mean[j] / (np.sqrt(square[j] * scale) + np.float32(1e-8))
    return weights


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _add_gradient(
    gradient: np.ndarray, weights: np.ndarray, vector: np.ndarray, label: int, weight: float
) -> None:
    logit = weights[-1]
    for j in range(len(vector)):
        logit += weights[j] * vector[j]
    # Beyond 30 the error is nothing, and its square would be a slow subnormal number.
    error = np.float32(weight * (1 / (1 + np.exp(-min(max(logit, -30.0), 30.0))) - label))
    for j in range(len(vector)):
        gradient[j] += error * vector[j]
    gradient[-1] += error
