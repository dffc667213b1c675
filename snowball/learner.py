"""Lessons in, finished snowballs out, by the paper's method or the tuned one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..common.training.progress import progress
from .config import SnowballConfig
from .ground import Encoded, Ground, Lesson
from .instances import Instance
from .linear import Linear
from .paper_ball import PaperBall
from .rounds import Ball, roll
from .space import Space
from .tuned_ball import TunedBall
from .vectors import as_float32


class Learner:
    def __init__(self, ground: Ground) -> None:
        self.ground = ground
        self.is_tuned = ground.config.method == "tuned"

    @property
    def config(self) -> SnowballConfig:
        return self.ground.config

    @cached_property
    def space(self) -> Space:
        return Space(self.ground)

    @property
    def corpus_vectors(self) -> np.ndarray:
        """The corpus as this method's classifiers read it."""
        return self.space.corpus if self.is_tuned else self.ground.corpus.vectors[:]

    def view(self, encoded: Encoded) -> np.ndarray:
        """Give the vectors that this method's classifiers read."""
        vectors = encoded.vectors
        return as_float32(self.space.whitening(vectors) if self.is_tuned else vectors)

    def lessons(
        self,
        examples: Sequence[Encoded],
        names: Sequence[str | None],
        refused: Sequence[Instance] = (),
        unknown: Sequence[str] = (),
    ) -> list[Lesson]:
        """Make a lesson of each set of examples, with its relation's name if there is one."""
        uses_names = self.is_tuned and self.config.name_weight > 0
        hints = [
            [Instance.joining(each.head, name, each.tail) for each in own.instances]
            if name and uses_names
            else []
            for own, name in zip(examples, names, strict=True)
        ]
        encoded = self.ground.encode([hint for own in hints for hint in own])
        rows = np.split(np.arange(len(encoded)), np.cumsum([len(own) for own in hints]))
        negatives = self.ground.encode(refused)
        return [
            Lesson(own, negatives, encoded.take(rows[n]), (self.config.seed, n), tuple(unknown))
            for n, own in enumerate(examples)
        ]

    def start(self, lesson: Lesson) -> Ball:
        if self.is_tuned:
            return TunedBall(lesson, self.ground, self.space)
        return PaperBall(lesson, self.ground)

    def learn(self, lessons: Sequence[Lesson]) -> list[Ball]:
        balls = list(map(self.start, lessons))
        with progress("Rounds", len(balls) * self.config.rounds) as bar:
            roll(balls, self.corpus_vectors, bar)
        return balls

    def fit_to(self, lesson: Lesson, further: Encoded) -> Linear:
        """Fit this method's classifier to the examples and these sentences, with no rounds."""
        return self.start(lesson).fit_with(self.view(further))
