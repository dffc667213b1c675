"""The table of facts: each accepted pair once, with its best sentence as evidence."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from .instances import Instance


@dataclass(frozen=True)
class Fact:
    """`row` is the evidence's place in the corpus; `n_sentences` counts all that state the fact."""

    head: str
    tail: str
    probability: float
    text: str
    row: int
    n_sentences: int


def find_facts(
    corpus: Sequence[Instance], probabilities: np.ndarray, refused: Collection[int]
) -> list[Fact]:
    """Give the facts, the likeliest first. The `refused` rows are evidence of nothing.

    A sentence that passes with its names in both orders counts for the likelier order alone.
    """
    accepted = np.setdiff1d(np.flatnonzero(probabilities > 0.5), list(refused))
    best: dict[tuple[str, str], int] = {}
    statements = set()
    for row in accepted[np.argsort(-probabilities[accepted], kind="stable")].tolist():
        sentence, head, tail = statement = corpus[row].statement
        if (sentence, tail, head) not in statements:
            best.setdefault((head, tail), row)
            statements.add(statement)
    counts = Counter(statement[1:] for statement in statements)
    return [
        Fact(each.head, each.tail, float(probabilities[row]), each.text, row, counts[pair])
        for pair, row in best.items()
        for each in [corpus[row]]
    ]
