"""The online code's length (Voita and Titov 2020): what it costs to send the training labels."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from .fitting import Probing
from .scoring import Outcomes

CUTS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.25, 12.5, 25, 50, 100)  # per cent of the targets
VALIDATIONS = 4  # of a probe on a linear schedule; the one with the shortest code is kept


def block_ends(n_targets: int) -> list[int]:
    return sorted({max(1, int(n_targets * cut / 100)) for cut in CUTS})


def description_length(probing: Probing) -> dict[str, Any]:
    """Send the first block in a uniform code, and each other with probes trained on all before.

    Weights are chosen on the development split, never on the block that they will encode.
    """
    data = probing.data
    n_labels, n_targets = len(data.task.labels), len(data.train)
    uniform = n_labels if data.task.multi_label else math.log2(n_labels)  # bits for one target
    order = np.random.default_rng(probing.config.seed).permutation(n_targets)
    ends = block_ends(n_targets)
    blocks = [np.full(probing.states.n_layers, ends[0] * uniform, np.float64)]
    for sent, end in pairwise(ends):
        part = replace(probing, data=replace(data, train=data.train[np.sort(order[:sent])]))
        plan = part.plan()
        plan = replace(plan, validate_every=plan.validate_every or -(-plan.steps // VALIDATIONS))
        title = f"description length, {sent:,} targets"
        probes, _ = part.fit(part.caps, title, plan=plan, softmax=True, merit=_brevity)
        block = data.train[np.sort(order[sent:end])]
        blocks.append(probing.score(probes, block).bits.sum(axis=0, dtype=np.float64))
    bits = np.sum(blocks, axis=0)
    compression = n_targets * uniform / bits if uniform else np.ones_like(bits)
    return {
        "uniform_bits": n_targets * uniform,
        "bits_by_layer": bits.tolist(),
        "compression_by_layer": compression.tolist(),
    }


def _brevity(outcomes: Outcomes) -> np.ndarray:
    return -outcomes.bits.mean(axis=0)
