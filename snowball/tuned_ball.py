"""The tuned snowball: a prototype on whitened vectors, less its likeness to the nearest rival."""

import numpy as np
from scipy.special import expit

from .encoders.bert import swap_names
from .ground import Ground, Lesson
from .linear import Prototype
from .rounds import Ball
from .space import Space
from .vectors import as_float32, best_first, unit

SHARPNESS = 20.0  # logits for a cosine of 1
CHOICE = 8  # times the quota: the best candidates, among which diversity decides
MOST_SCORED = 1000  # of phase 2's candidates, by their likeness to the prototype
USUAL_COHESION = 0.3  # assumed for a single example
REFUSAL = 0.1  # how far below the threshold a user's negative is put
WRONG_WAY_WEIGHT = 4.0
LEAST_AGREEMENT = 0.75
CLOSEST = 0.998  # the quantile of the old relations' sentences that shows how close they come
MINED_WEIGHT = 0.5  # of a cluster against an old relation, which is known not to be the target
NEAREST_MINED = 0.7  # of the examples' cohesion; a nearer cluster may be the target itself


def cohesion(examples: np.ndarray) -> float:
    """The mean cosine of an example to the prototype of the others."""
    if len(examples) < 2:
        return USUAL_COHESION
    return float((unit(examples.sum(axis=0) - examples) * examples).sum(axis=1).mean())


def wrong_way(examples: np.ndarray, turned: np.ndarray) -> np.ndarray:
    """Give a rival against swapped names, unless the examples, like spouses, have no direction."""
    differences = turned - examples
    agrees = ((differences.sum(axis=0) - differences) * differences).sum(axis=1) > 0
    if len(examples) > 1 and agrees.mean() < LEAST_AGREEMENT:
        return examples[:0]
    return WRONG_WAY_WEIGHT * (unit(turned.sum(axis=0)) - unit(examples.sum(axis=0)))[None]


class TunedBall(Ball):
    def __init__(self, lesson: Lesson, ground: Ground, space: Space) -> None:
        config, self._space = ground.config, space
        self._examples = space.project(lesson.examples.vectors)
        self._refused = space.project(lesson.refused.vectors)
        self._anchor = self._examples.sum(axis=0)
        if len(lesson.hints):
            self._anchor += config.name_weight * space.project(lesson.hints.vectors).mean(axis=0)
        own = cohesion(self._examples)
        self._threshold = (config.threshold or 0) + config.threshold_share * own
        old = [v for name, v in space.old_prototypes.items() if name not in lesson.unknown]
        clusters = space.clusters(config.mined_negatives)
        mined = clusters[clusters @ self._examples.mean(axis=0) < NEAREST_MINED * own]
        self._rivals = config.rival_weight * np.vstack([*old, MINED_WEIGHT * mined])
        # The examples are somewhat like some rival too; only more than that counts against a query.
        self._threshold -= float((self._examples @ self._rivals.T).max(axis=1, initial=0).mean())
        if config.pretraining == "frozen" and config.pooling == "names":
            turned = space.project(swap_names(lesson.examples.vectors))
            self._rivals = np.vstack([self._rivals, wrong_way(self._examples, turned)])
        self._negatives = space.old_vectors(lesson.unknown)
        self._penalties = (self._negatives @ self._rivals.T).max(axis=1, initial=0)
        super().__init__(lesson.examples.instances, ground.index, ground.open_for(lesson), config)

    def fit(self) -> Prototype:
        return self.fit_with(as_float32(self._space.corpus[self.added]))

    def fit_with(self, further: np.ndarray) -> Prototype:
        prototype = unit(self._anchor + self.config.added_weight * further.sum(axis=0))
        threshold = self._threshold
        if len(self._negatives):  # a relation that other relations come close to needs more
            margins = self._negatives @ prototype - self._penalties - threshold
            threshold += self.config.closeness_share * float(np.quantile(margins, CLOSEST))
        # A user's negative is a rival too, and strong enough that it could never be accepted.
        excess = self._refused @ prototype - threshold
        refused = self._refused * np.maximum(excess + REFUSAL, self.config.rival_weight)[:, None]
        rivals = np.vstack([self._rivals, refused]).astype(np.float32)
        return Prototype(SHARPNESS * prototype, -SHARPNESS * threshold, SHARPNESS * rivals)

    def score(self, rows: np.ndarray) -> np.ndarray:
        return expit(self.classifier.logits(self._space.corpus[rows]))

    def shortlist(self, rows: np.ndarray, logits: np.ndarray) -> np.ndarray:
        return np.sort(rows[best_first(logits[rows], MOST_SCORED)])

    def choose(self, rows: np.ndarray, quota: int, least: float) -> tuple[np.ndarray, np.ndarray]:
        """Take one at a time the best by its margin, less its likeness to what S holds already."""
        rows, scores = super().choose(rows, CHOICE * quota, least)
        vectors = as_float32(self._space.corpus[rows])
        held = np.vstack([self._examples, as_float32(self._space.corpus[self.added])])
        margins = self.classifier.logits(vectors) / SHARPNESS
        likeness, chosen = (vectors @ held.T).max(axis=1), []
        for _ in range(min(quota, len(rows))):
            chosen.append(best := int(np.argmax(margins - self.config.diversity * likeness)))
            margins[best] = -np.inf
            likeness = np.maximum(likeness, vectors @ vectors[best])
        return rows[chosen], scores[chosen]
