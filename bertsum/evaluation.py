"""Scoring summaries, always beside LEAD and the oracle, and with bootstrap intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .document import Pair
from .judge import Judge
from .oracle import greedy_oracle
from .rouge import Reference, Scores

RESAMPLES = 1000
POSITIONS = 30  # later sentences count with the last

type Picks = Sequence[Sequence[int]]  # for each document


@dataclass(frozen=True)
class Comparison:
    """Each system's picks, and their scores as (documents, measures)."""

    picks: Mapping[str, Picks]
    scores: Mapping[str, np.ndarray]

    def means(self) -> dict[str, dict[str, float]]:
        return {name: _named(own.mean(axis=0)) for name, own in self.scores.items()}

    def details(self, seed: int) -> dict[str, Any]:
        """Give 95% intervals of each score and of its gain over LEAD, and where the picks lie."""
        names, scores = list(self.scores), np.stack(list(self.scores.values()), axis=1)
        means = resampled_means(scores, seed)  # (resamples, systems, measures)
        gains = means - means[:, [names.index("lead")]]
        return {
            "intervals": dict(zip(names, map(_named, _interval(means)), strict=True)),
            "gain_intervals": dict(zip(names, map(_named, _interval(gains)), strict=True)),
            "positions": {name: position_shares(own) for name, own in self.picks.items()},
        }


def compare(judges: Sequence[Judge], systems: Mapping[str, Picks], length: int) -> Comparison:
    """Score the systems, and LEAD and the oracle at the same `length`."""
    picks = {
        **systems,
        "lead": [judge.lead(length) for judge in judges],
        "oracle": [oracle_picks(judge, length) for judge in judges],
    }
    scores = {
        name: np.array([judge.scores(each) for judge, each in zip(judges, own, strict=True)])
        for name, own in picks.items()
    }
    return Comparison(picks, scores)


def oracle_picks(judge: Judge, length: int) -> list[int]:
    """Search against each reference, and keep the summary with the best ROUGE-1."""
    found = (greedy_oracle(judge.sentences, each, length) for each in judge.pair.references)
    return max(found, key=lambda picks: judge.scores(picks).rouge1)


def resampled_means(scores: np.ndarray, seed: int) -> np.ndarray:
    """Draw documents with replacement, the same ones for every system, so gains are paired."""
    random, n = np.random.default_rng(seed), len(scores)
    flat = scores.reshape(n, -1)
    sums = [np.bincount(random.integers(n, size=n), minlength=n) @ flat for _ in range(RESAMPLES)]
    return np.reshape(sums, (RESAMPLES, *scores.shape[1:])) / n


def position_shares(picks: Picks) -> list[float]:
    positions = np.array([min(index, POSITIONS - 1) for own in picks for index in own], np.int64)
    return (np.bincount(positions, minlength=POSITIONS) / max(len(positions), 1)).round(4).tolist()


def statistics(pairs: Sequence[Pair]) -> dict[str, float]:
    """Describe documents and their first references, as Table 1 of Liu and Lapata 2019 does."""
    rows = [
        (
            len(pair.document),
            len(pair.document.text.split()),
            reference.count("\n") + 1,
            len(reference.split()),
            Reference(reference).novel_bigram_share(pair.document.text),
        )
        for pair in pairs
        for reference in pair.references[:1]
    ]
    names = "text_sentences", "text_words", "summary_sentences", "summary_words", "novel_bigrams"
    return dict(zip(names, np.mean(rows, axis=0).round(4).tolist(), strict=True))


def _interval(means: np.ndarray) -> np.ndarray:
    return np.moveaxis(np.quantile(means, [0.025, 0.975], axis=0), 0, -1).round(5)


def _named(values: np.ndarray) -> dict[str, Any]:
    return dict(zip(Scores._fields, values.tolist(), strict=True))
