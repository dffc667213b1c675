"""What a classifier is fitted on: texts, class numbers, and ways to hold some out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.splits import stratified_folds

UNLABELLED = -1
# With fewer validation texts than this, a mixture's weights are mostly noise.
ENOUGH_VALIDATION = 1500


@dataclass(frozen=True)
class Labelled:
    """Documents and their class numbers."""

    rows: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class Fold:
    train: Labelled
    validation: Labelled


@dataclass(frozen=True)
class Task:
    """Every text of the graph. `given_validation` lists the rows that the user set aside."""

    texts: Sequence[str]
    labels: np.ndarray
    n_classes: int
    given_validation: np.ndarray

    @cached_property
    def labelled(self) -> Labelled:
        return self._select(np.flatnonzero(self.labels != UNLABELLED))

    def fold(self, validation_rows: np.ndarray) -> Fold:
        """Validate on these rows, and train on the other labelled ones."""
        train_rows = np.setdiff1d(self.labelled.rows, validation_rows)
        return Fold(self._select(train_rows), self._select(np.sort(validation_rows)))

    def without_validation(self) -> Fold:
        return self.fold(np.empty(0, np.int64))

    def random_fold(self, share: float, seed: int) -> Fold:
        """Hold out floor(share) of the labelled texts, unstratified, as the authors do.

        Unlike theirs, it never takes a class's last example away from training.
        """
        if len(self.given_validation):
            return self.fold(self.given_validation)
        shuffled = np.random.default_rng(seed).permutation(self.labelled.rows)
        _, from_end = np.unique(self.labels[shuffled[::-1]], return_index=True)
        spare = np.delete(shuffled, len(shuffled) - 1 - from_end)
        return self.fold(spare[: int(share * len(shuffled))])

    def cross_validation(self, share: float, seed: int) -> list[Fold]:
        """Give stratified folds of about `share` each, as many as make enough validation texts."""
        if len(self.given_validation):
            return [self.fold(self.given_validation)]
        if not share:
            return []
        rows, labels = self.labelled.rows, self.labelled.labels
        n_folds = max(round(1 / share), 2)
        numbers = stratified_folds(
            [self.texts[int(row)] for row in rows], labels.tolist(), n_folds, seed
        )
        folds: list[Fold] = []
        for number in range(min(n_folds, 10)):
            # A class that would vanish from training stays there.
            held = (numbers == number) & np.isin(labels, labels[numbers != number])
            if held.any() and sum(len(f.validation.rows) for f in folds) < ENOUGH_VALIDATION:
                folds.append(self.fold(rows[held]))
        return folds

    def _select(self, rows: np.ndarray) -> Labelled:
        return Labelled(rows, self.labels[rows])
