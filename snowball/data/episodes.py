"""Episodes: a few examples of one relation, and queries of that relation and of all others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...common.data.choosing import pick
from ...common.errors import InputError
from ..instances import Instance
from .labelled import Labelled

QUERIES = 50  # of each relation

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Episode:
    """Rows of a pool. `spare` has further true instances, in random order, for comparisons."""

    relation: str
    examples: np.ndarray
    queries: np.ndarray
    spare: np.ndarray


class Pool:
    """The labelled sentences that episodes are drawn from."""

    def __init__(self, new: Labelled, old: Labelled) -> None:
        self.rows = new + old
        self.n_new, self.n_queries = len(new), len(self.rows)
        self._groups = self.rows.groups()
        self._examples: dict[str, np.ndarray] = {}
        self._spare: dict[str, np.ndarray] = {}

    def add_examples(self, relation: str, rows: Labelled) -> None:
        """Take this relation's examples from these rows, which are never queries."""
        self._examples[relation] = self._append(rows)

    def add_spare(self, relation: str, rows: Labelled) -> None:
        self._spare[relation] = self._append(rows)

    @property
    def queries(self) -> list[Instance]:
        """All that could be asked, and so must stay out of the corpus."""
        return self.rows.instances[: self.n_queries]

    def instances(self, rows: np.ndarray) -> list[Instance]:
        return pick(self.rows.instances, rows.tolist())

    def gold(self, episode: Episode) -> np.ndarray:
        return np.isin(episode.queries, self._groups.get(episode.relation, _NONE))

    def can_draw(self, relation: str, shots: int) -> bool:
        if relation in self._examples:
            return len(self._examples[relation]) >= shots
        return len(self._groups.get(relation, _NONE)) > shots

    def draw(self, relations: Sequence[str], shots: int, count: int, seed: int) -> list[Episode]:
        """Take the relations in turn. More `shots` keep the same examples, and add to them."""
        if not (usable := [relation for relation in relations if self.can_draw(relation, shots)]):
            raise InputError(
                f"There are too few sentences of {' or '.join(relations[:3]) or 'a new relation'} "
                f"for {shots} examples and a query. Lower --shots, or use more data."
            )
        return [
            self._episode(
                usable[number % len(usable)], shots, np.random.default_rng([seed, number])
            )
            for number in range(count)
        ]

    def everything(self, relation: str) -> Episode:
        """Use all of the relation's own examples, and ask every query."""
        return Episode(relation, self._examples[relation], np.arange(self.n_queries), _NONE)

    def _episode(self, relation: str, shots: int, rng: np.random.Generator) -> Episode:
        others = list(self._distractors(relation, rng))
        own = rng.permutation(self._groups.get(relation, _NONE))
        if relation in self._examples:
            examples = rng.permutation(self._examples[relation])[:shots]
            seen = {each.sentence for each in self.instances(examples)}
            own = own[np.array([each.sentence not in seen for each in self.instances(own)], bool)]
        else:
            examples, own = own[::-1][:shots], own[:-shots]
        spare = np.concat([own[QUERIES:], rng.permutation(self._spare.get(relation, _NONE))])
        return Episode(relation, examples, np.concat([own[:QUERIES], *others]), spare)

    def _distractors(self, relation: str, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for other, rows in self._groups.items():
            if other != relation:
                yield rng.permutation(rows)[:QUERIES]

    def _append(self, rows: Labelled) -> np.ndarray:
        self.rows += rows
        return np.arange(len(self.rows) - len(rows), len(self.rows))
