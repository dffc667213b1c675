"""The accepted set, round by round. The corpus's labels are read here, after the rounds."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from .data.labelled import Labelled
from .instances import Instance
from .rounds import Ball

NEAR_WORDS = 2
MOST_COMPARED = 200

_WORD = re.compile(r"\w+")


def rounds_of(ball: Ball, corpus: Labelled | None = None) -> list[dict[str, Any]]:
    """List what each round added. With the `corpus`, each sentence has its file and row."""
    rounds: dict[int, dict[str, Any]] = {}
    for phase in ball.phases:
        entry = rounds.setdefault(
            phase.round, {"round": phase.round, "candidates": [], "added": []}
        )
        entry["candidates"].append(phase.n_candidates)
        for row, score in zip(phase.rows, phase.scores, strict=True):
            each = ball.corpus.instances[row]
            added = {"phase": phase.number, "score": round(score, 4)}
            added |= {"head": each.head, "tail": each.tail, "text": each.text}
            if corpus:
                added |= dict(zip(("file", "row"), corpus.sources[row], strict=True))
            entry["added"].append(added)
    return list(rounds.values())


def added_by(ball: Ball, round_: int, phases: Sequence[int] = (1, 2)) -> list[int]:
    """Give the corpus rows that were added up to the end of a round."""
    done = (each for each in ball.phases if each.round <= round_ and each.number in phases)
    return [row for phase in done for row in phase.rows]


def purity(rows: Sequence[int], labels: Sequence[str], relation: str) -> float | None:
    """The share of these rows that the corpus labels with the relation, of those with a label."""
    known = [labels[row] for row in rows if labels[row]]
    return known.count(relation) / len(known) if known else None


def diversity(instances: Sequence[Instance]) -> float | None:
    """The mean Jaccard distance between wordings: the words between the names and beside them."""
    wordings = list(map(_wording, instances[:: len(instances) // MOST_COMPARED + 1]))
    distances = [len(a ^ b) / max(len(a | b), 1) for a, b in combinations(wordings, 2)]
    return sum(distances) / len(distances) if distances else None


def _wording(instance: Instance) -> set[str]:
    (a, b), (c, d) = sorted([instance.head_span, instance.tail_span])
    text = instance.text
    before, between, after = (_WORD.findall(s.casefold()) for s in (text[:a], text[b:c], text[d:]))
    return {*before[-NEAR_WORDS:], *between, *after[:NEAR_WORDS]}
