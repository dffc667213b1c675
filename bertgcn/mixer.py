"""The `tuned` recipe's last step: weighing head, graph and n-gram models on validation data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..common.classify.mixture import choose_mixture, mix
from ..common.classify.ngram_branch import PRIOR_WEIGHTS, Members, NgramBranch, NgramFeatures
from ..common.classify.task import Fold, Task
from .frozen import SCORES

PRIOR_BRANCH_WEIGHTS = {"head": 0.5, "graph": 0.2}


class Mixer:
    """The n-gram models are trained twice: to be weighed, and then on every label."""

    def __init__(
        self, task: Task, fold: Fold, scores: np.ndarray, held_out: np.ndarray, seed: int
    ) -> None:
        """`scores` are the network's for all texts, and `held_out` for the validation texts."""
        self._scores, self._network_held_out, self._validation = scores, held_out, fold.validation
        self._features, self._vectors = NgramFeatures.fit(task.texts, task.n_classes)
        linear = task.n_classes, seed, torch.get_num_threads()
        members = Members.fit(self._vectors, fold.train, *linear)
        self._held_out = members.scores(self._vectors, fold.validation.rows)
        self._members = Members.fit(self._vectors, task.labelled, *linear)

    def mix(
        self, branches: Sequence[str]
    ) -> tuple[np.ndarray, NgramBranch, np.ndarray, dict[str, Any]]:
        """Give the weights of `SCORES`, the n-gram branch, all logits, and the record's details."""
        used = [SCORES.index(name) for name in branches]
        prior = {name: PRIOR_BRANCH_WEIGHTS[name] for name in branches} | dict(PRIOR_WEIGHTS)
        held_out = np.concatenate([self._network_held_out[used], self._held_out])
        chosen, details = choose_mixture(prior, held_out, self._validation.labels)
        weights = np.zeros(len(SCORES))
        weights[used] = chosen[: len(used)]
        ngrams = NgramBranch.merge(self._features, self._members, chosen[len(used) :])
        return weights, ngrams, mix(weights, self._scores) + ngrams.logits(self._vectors), details
