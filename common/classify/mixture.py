"""Combining several models' scores, with weights chosen on validation data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import log_softmax
lazy from scipy.optimize import minimize


def mix(weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Sum (models, texts, classes) scores into (texts, classes) logits."""
    return (weights[:, None, None] * scores).sum(axis=0)


def choose_mixture(
    prior: Mapping[str, float], scores: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    """Give the named models' weights, and what a record says about them."""
    weights = fit_weights(scores, labels, np.array(list(prior.values())))
    details: dict[str, Any] = {"mixture": dict(zip(prior, weights.tolist(), strict=True))}
    if len(labels):
        candidates = zip([*prior, "mixture"], [*scores, mix(weights, scores)], strict=True)
        accuracy = {name: np.mean(each.argmax(axis=1) == labels) for name, each in candidates}
        details["validation_accuracy"] = accuracy
    return weights, details


def fit_weights(scores: np.ndarray, labels: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Find the non-negative weights of the least log loss, which also calibrates the mixture.

    A Gaussian prior decides when there are few texts, or none that any model gets wrong.
    """
    scores, rows = scores.astype(np.float64), np.arange(len(labels))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(mix(weights, scores), axis=1)
        errors = np.exp(log_probabilities)
        errors[rows, labels] -= 1
        deviation = (weights - prior) / prior
        loss = -log_probabilities[rows, labels].sum() + deviation @ deviation / 2
        return loss, np.einsum("mtc,tc->m", scores, errors) + deviation / prior

    return minimize(loss_and_gradient, prior, jac=True, bounds=[(0, None)] * len(prior)).x
