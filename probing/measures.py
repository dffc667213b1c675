"""The paper's summary statistics, and their intervals. Layer 0 is the embeddings."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit, xlogy

from .scoring import micro_f1

RESAMPLES = 1000
TAIL = 0.025  # of each side of a 95% interval


def center_of_gravity(weights: ArrayLike) -> np.ndarray:
    """Σ_l l s_l, over the last axis."""
    weights = np.asarray(weights)
    return weights @ np.arange(weights.shape[-1])


def differential_scores(f1: ArrayLike) -> np.ndarray:
    """Δ(l) = F1(P(l)) − F1(P(l − 1)), for l = 1 to L."""
    return np.diff(f1)


def expected_layer(f1: ArrayLike) -> np.ndarray:
    """Σ_l l Δ(l) / Σ_l Δ(l). A negative Δ keeps its sign."""
    delta = differential_scores(f1)
    return delta @ np.arange(1, delta.shape[-1] + 1) / delta.sum(axis=-1)


def kl_from_uniform(shares: ArrayLike) -> np.ndarray:
    """K(q) = Σ_j q_j log2(n q_j), in bits."""
    shares = np.asarray(shares)
    return np.maximum(xlogy(shares, shares.shape[-1] * shares).sum(axis=-1) / np.log(2), 0)


def kl_delta(f1: ArrayLike) -> float | None:
    """K(Δ), with negative scores counted as 0. It is undefined if no layer gains."""
    gains = np.maximum(differential_scores(f1), 0)
    return float(kl_from_uniform(gains / gains.sum())) if gains.any() else None


def resampled_sums(rows: np.ndarray, seed: int) -> np.ndarray:
    """Draw `len(rows)` rows with replacement and sum them, many times: (RESAMPLES, ...)."""
    generator, n = np.random.default_rng(seed), len(rows)
    times = [np.bincount(generator.integers(n, size=n), minlength=n) for _ in range(RESAMPLES)]
    return np.tensordot(np.array(times, np.float64), rows.astype(np.float64), axes=1)


def interval(draws: np.ndarray) -> list[Any]:
    """Give the central 95% of the draws, for each of their columns."""
    return np.quantile(draws, [TAIL, 1 - TAIL], axis=0).T.tolist()


def seed_interval(
    centre: float, by_seed: np.ndarray, highest: float = np.inf
) -> list[float] | None:
    """Give Student's interval for a mean over seeds, within 0 and `highest`."""
    if (n := len(by_seed)) < 2:
        return None
    half = stdtrit(n - 1, 1 - TAIL) * by_seed.std(ddof=1) / np.sqrt(n)
    return np.clip([centre - half, centre + half], 0, highest).tolist()


def cumulative_figures(counts: np.ndarray, f1_by_seed: ArrayLike, seed: int) -> dict[str, Any]:
    """Summarise `counts` (sentences, caps, 3). Sentences are resampled for all caps together.

    The gain is within noise if its interval reaches 0, or if it is no larger than the gap between
    seeds of the all-layer probe. The expected layer, which divides by it, is then None.
    """
    by_seed = np.asarray(f1_by_seed)
    f1, draws = micro_f1(counts.sum(axis=0)), micro_f1(resampled_sums(counts, seed))
    gains = draws[:, -1] - draws[:, 0]
    gain_interval = interval(gains)
    is_defined = len(counts) > 1 and gain_interval[0] > 0 and f1[-1] - f1[0] > np.ptp(by_seed)
    layer_interval = interval(expected_layer(draws[gains > 0])) if is_defined else None
    return {
        "f1_by_layer": f1.tolist(),
        "f1_intervals": interval(draws),
        "f1_by_seed": by_seed.tolist(),
        "delta": differential_scores(f1).tolist(),
        "delta_intervals": interval(differential_scores(draws)),
        "gain_interval": gain_interval,
        "expected_layer": float(expected_layer(f1)) if is_defined else None,
        "expected_layer_interval": layer_interval,
        "kl_delta": kl_delta(f1),
    }


def mixing_figures(by_seed: np.ndarray) -> dict[str, Any]:
    """Summarise the all-layer probe's weights (seeds, layers) by their mean."""
    by_seed = by_seed.astype(np.float64)
    by_seed /= by_seed.sum(axis=1, keepdims=True)
    weights = by_seed.mean(axis=0)
    centre, kl = float(center_of_gravity(weights)), float(kl_from_uniform(weights))
    top = len(weights) - 1
    return {
        "mixing_weights": weights.tolist(),
        "center_of_gravity": centre,
        "center_of_gravity_interval": seed_interval(centre, center_of_gravity(by_seed), top),
        "kl_mixing": kl,
        "kl_mixing_interval": seed_interval(kl, kl_from_uniform(by_seed)),
    }
