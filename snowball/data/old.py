"""The old relations, divided as the paper divides them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .labelled import Labelled

PART_B_SHARE = 1 / 7  # 100 of FewRel's 700
LEAST_PART_B = 50  # the queries of one relation, if that leaves it half of its rows
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class OldRelations:
    """Part A gives pre-training and negatives; part B chooses checkpoints, and gives queries.

    Every division is the same for all seeds, so that a held-out relation stays held out.
    """

    part_a: Labelled
    part_b: Labelled

    @classmethod
    def divide(cls, rows: Labelled) -> Self:
        part_a, part_b = [], []
        for members in rows.groups().values():
            size = max(round(len(members) * PART_B_SHARE), min(LEAST_PART_B, len(members) // 2))
            shuffled = np.random.default_rng(0).permutation(members).tolist()
            part_b += shuffled[:size]
            part_a += shuffled[size:]
        return cls(rows.take(part_a), rows.take(part_b))

    @property
    def relations(self) -> list[str]:
        return sorted(set(self.part_a.relations))

    def held_out(self, most: int) -> list[str]:
        """Name the relations that no encoder is trained on, so that settings can be chosen."""
        size = min(most, int(HELD_OUT_SHARE * len(self.relations)))
        return sorted(np.random.default_rng(0).permutation(self.relations)[:size].tolist())

    def without(self, relations: Sequence[str]) -> OldRelations:
        return OldRelations(self.part_a.without(*relations), self.part_b.without(*relations))


def first_of_each(rows: Labelled, size: int | None) -> Labelled:
    """Take `size` rows of each relation; within a part, the order is random already."""
    return rows.take(row for members in rows.groups().values() for row in members[:size].tolist())
