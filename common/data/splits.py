"""Stratified splits that keep identical texts together, so that no score comes from copies."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

type Labels = Sequence[Hashable] | NDArray[np.generic]
type Group = list[int]  # the rows of one text


def stratified_holdout(
    texts: Sequence[str], labels: Labels, share: float, seed: int
) -> NDArray[np.bool_]:
    """Mark about `share` of each class as held out; every class keeps an example outside.

    Nothing is marked only if no text can be spared.
    """
    if not 0 < share < 1:
        raise ValueError(f"share must be between 0 and 1, got {share}.")
    labels = list(labels)
    outside = Counter(labels)
    held = np.zeros(len(labels), dtype=bool)

    def can_spare(group: Group) -> bool:
        if len(group) == 1:
            return outside[labels[group[0]]] > 1
        return all(outside[label] > n for label, n in Counter(labels[r] for r in group).items())

    strata = _strata(texts, labels, seed)
    owed = 0.0  # carried from class to class, or many small classes would all round to none
    for groups in strata:
        fair_count = share * sum(map(len, groups))
        owed += fair_count
        wanted = min(max(round(owed), math.floor(fair_count)), math.ceil(fair_count))
        for group in groups:
            if wanted <= 0:
                break
            if len(group) < 2 * wanted and can_spare(group):  # taking it comes closer
                held[group] = True
                outside.subtract(labels[row] for row in group)
                wanted -= len(group)
                owed -= len(group)
    if not held.any():
        spare = [group for groups in strata for group in groups if can_spare(group)]
        held[min(spare, key=len, default=[])] = True
    return held


def stratified_folds(
    texts: Sequence[str], labels: Labels, n_folds: int, seed: int
) -> NDArray[np.int64]:
    """Give each row a fold from 0 to `n_folds` - 1, spreading each class evenly.

    A fold is empty only if there are fewer distinct texts than folds.
    """
    if n_folds < 2:
        raise ValueError(f"n_folds must be at least 2, got {n_folds}.")
    folds = [0] * len(texts)
    sizes = [0] * n_folds
    for groups in _strata(texts, list(labels), seed):
        # The next text goes to the fold with the fewest of this class, then the fewest in all.
        queue = sorted((0, size, fold) for fold, size in enumerate(sizes))
        for group in sorted(groups, key=len, reverse=True):
            count, _, fold = queue[0]
            sizes[fold] += len(group)
            heapq.heapreplace(queue, (count + len(group), sizes[fold], fold))
            for row in group:
                folds[row] = fold
    return np.array(folds, dtype=np.int64)


def _strata(texts: Sequence[str], labels: Sequence[Hashable], seed: int) -> list[list[Group]]:
    """Shuffled groups of identical texts, class by class; a group counts as its rarest label."""
    if len(texts) != len(labels):
        raise ValueError(f"Got {len(texts)} texts and {len(labels)} labels.")
    rows_of_text: defaultdict[str, Group] = defaultdict(list)
    for row, text in enumerate(texts):
        rows_of_text[text.strip()].append(row)
    groups = list(rows_of_text.values())
    class_sizes = Counter(labels)
    strata: defaultdict[Hashable, list[Group]] = defaultdict(list)
    for position in np.random.default_rng(seed).permutation(len(groups)).tolist():
        group = groups[position]
        row = group[0] if len(group) == 1 else min(group, key=lambda r: class_sizes[labels[r]])
        strata[labels[row]].append(group)
    return list(strata.values())
