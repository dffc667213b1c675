"""The rounds: known pairs, then new pairs. They see a corpus's sentences, and never its labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from scipy.special import logit

from ..common.training.progress import Progress
from .config import SnowballConfig
from .instances import CorpusIndex, Instance
from .linear import Linear
from .vectors import best_first, products

LOGITS_AT_ONCE = 2**25


@dataclass(frozen=True)
class Phase:
    """What one phase of one round found, and the corpus rows that it added, with their scores."""

    round: int
    number: int
    n_candidates: int
    rows: list[int]
    scores: list[float]


class Ball(ABC):
    """The accepted set S of one relation, with its classifier. `open` marks what it may add."""

    def __init__(
        self,
        examples: Sequence[Instance],
        corpus: CorpusIndex,
        open_rows: np.ndarray,
        config: SnowballConfig,
    ) -> None:
        self.accepted = list(examples)
        self.added: list[int] = []
        self.phases: list[Phase] = []
        self.corpus, self.open, self.config = corpus, open_rows, config
        self._statements = {example.statement for example in examples}
        self.classifier = self.fit()
        self.history = [self.classifier]  # at first, and after each round

    @abstractmethod
    def fit(self) -> Linear:
        """Fit a classifier to the examples and the added rows."""

    @abstractmethod
    def fit_with(self, further: np.ndarray) -> Linear:
        """Fit one to the examples and these vectors."""

    @abstractmethod
    def score(self, rows: np.ndarray) -> np.ndarray:
        """Say, from 0 to 1, how like S these rows of the corpus are."""

    @property
    def room(self) -> int:
        most = self.config.max_accepted
        return len(self.corpus) if most is None else max(most - len(self.accepted), 0)

    def known_pairs(self, round_: int) -> None:
        """Phase 1: of the sentences whose pair is in S, add the K1 best above alpha."""
        config, pairs = self.config, self.corpus.pairs
        groups = [self.accepted]
        if config.per_pair:
            groups = [[each] for each in {each.pair: each for each in self.accepted}.values()]
        candidates = [rows[self.open[rows]] for rows in map(pairs.rows, groups)]
        chosen = [self.choose(rows, config.k1, config.alpha) for rows in candidates]
        rows, scores = (np.concat(parts) for parts in zip(*chosen, strict=True))
        self._add(round_, 1, len(np.unique(np.concat(candidates))), rows, scores)

    def new_pairs(self, round_: int, logits: np.ndarray) -> None:
        """Phase 2: of the sentences with g(x) > theta, add the K2 best above beta."""
        candidates = np.flatnonzero((logits > logit(self.config.theta)) & self.open)
        chosen = self.choose(self.shortlist(candidates, logits), self.config.k2, self.config.beta)
        self._add(round_, 2, len(candidates), *chosen)

    def shortlist(self, rows: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """Give those of phase 2's candidates that are worth scoring."""
        return rows

    def choose(self, rows: np.ndarray, quota: int, least: float) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows to add, best first, and their scores."""
        scores = self.score(rows)
        best = best_first(scores, quota)
        best = best[scores[best] > least]
        return rows[best], scores[best]

    def _add(
        self, round_: int, phase: int, n_candidates: int, rows: np.ndarray, scores: np.ndarray
    ) -> None:
        added = Phase(round_, phase, n_candidates, [], [])
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            instance = self.corpus.instances[row]
            if self.room and instance.statement not in self._statements:
                self._statements.add(instance.statement)
                self.accepted.append(instance)
                self.open[self.corpus.copies_of([instance])] = False
                added.rows.append(row)
                added.scores.append(score)
        self.phases.append(added)
        if added.rows:
            self.added += added.rows
            self.classifier = self.fit()


def roll(balls: Sequence[Ball], vectors: np.ndarray, bar: Progress | None = None) -> None:
    """Run every round. Balls roll side by side, so one pass over the corpus serves them all."""
    for group in batched(balls, max(LOGITS_AT_ONCE // max(len(vectors), 1), 1), strict=False):
        for round_ in range(1, group[0].config.rounds + 1):
            if rolling := [ball for ball in group if ball.room]:
                one_round(rolling, vectors, round_)
            if bar:
                bar.advance(len(group))


def one_round(balls: Sequence[Ball], vectors: np.ndarray, round_: int) -> None:
    for ball in balls:
        ball.known_pairs(round_)
    logits = products(np.stack([ball.classifier.weights for ball in balls]), vectors)
    for ball, own in zip(balls, logits, strict=True):
        ball.new_pairs(round_, own + np.float32(ball.classifier.bias))
        ball.history.append(ball.classifier)
