"""The paper's snowball: the Siamese network scores, and the classifier is fine-tuned."""

import numpy as np

from .finetuning import finetune
from .ground import Ground, Lesson
from .linear import Linear
from .rounds import Ball


class PaperBall(Ball):
    def __init__(self, lesson: Lesson, ground: Ground) -> None:
        self._lesson, self._ground, self._rng = lesson, ground, lesson.rng()
        open_rows = ground.open_for(lesson)
        super().__init__(lesson.examples.instances, ground.index, open_rows, ground.config)

    def fit(self) -> Linear:
        return self.fit_with(self._ground.corpus.vectors[self.added])

    def fit_with(self, further: np.ndarray) -> Linear:
        lesson, ground = self._lesson, self._ground
        return finetune(
            np.concat([lesson.examples.vectors, further]),
            ground.negatives_without(lesson.unknown).vectors,
            ground.first_weights,
            self.config,
            self._rng,
            lesson.refused.vectors,
        )

    def score(self, rows: np.ndarray) -> np.ndarray:
        corpus = self._ground.corpus.siamese
        accepted = np.concat([self._lesson.examples.siamese, corpus[self.added]])
        return self._ground.siamese.score(corpus, accepted, rows)
