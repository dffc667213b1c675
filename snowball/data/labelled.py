"""Instances with what a file says about them: their relation, and where they stand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...common.data.choosing import pick
from ..instances import Instance


@dataclass
class Labelled:
    """A blank relation is unknown. `sources` holds the file's name and the row's number."""

    instances: list[Instance] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)
    sources: list[tuple[str, int]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.instances)

    def append(self, instance: Instance, relation: str, source: tuple[str, int]) -> None:
        self.instances.append(instance)
        self.relations.append(relation)
        self.sources.append(source)

    def __add__(self, other: Labelled) -> Labelled:
        return Labelled(
            self.instances + other.instances,
            self.relations + other.relations,
            self.sources + other.sources,
        )

    def take(self, rows: Iterable[int]) -> Labelled:
        rows = list(rows)
        return Labelled(
            pick(self.instances, rows), pick(self.relations, rows), pick(self.sources, rows)
        )

    def from_file(self, name: str) -> Labelled:
        return Labelled(self.instances, self.relations, [(name, row) for _, row in self.sources])

    def only(self, *relations: str) -> Labelled:
        return self.take(row for row, own in enumerate(self.relations) if own in relations)

    def without(self, *relations: str) -> Labelled:
        return self.take(row for row, own in enumerate(self.relations) if own not in relations)

    def sample(self, size: int | None, seed: int) -> Labelled:
        """Draw at most `size` rows, in their order, with no look at the labels."""
        if size is None or size >= len(self):
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), size, False)))

    def relations_of(self, instances: Sequence[Instance]) -> set[str]:
        """Give the labels that copies of these instances have here."""
        statements = {each.statement for each in instances}
        rows = zip(self.instances, self.relations, strict=True) if statements else ()
        return {relation for each, relation in rows if each.statement in statements}

    def groups(self) -> dict[str, np.ndarray]:
        return rows_by_relation(self.relations)


def rows_by_relation(relations: Sequence[str]) -> dict[str, np.ndarray]:
    """Give the rows of each relation, in the order of their names."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, relation in enumerate(relations):
        rows[relation].append(row)
    return {relation: np.array(rows[relation]) for relation in sorted(rows)}
