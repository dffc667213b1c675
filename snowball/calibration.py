"""Practice on held-out old relations, where thresholds and settings are chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .config import HELD_OUT
from .data.episodes import Pool
from .data.labelled import Labelled
from .ground import Encoded, Lesson
from .learner import Learner
from .scores import best_threshold
from .tuned_ball import SHARPNESS

EPISODES_EACH = 4

# With no old relations: the best for a frozen MiniLM on FewRel's held-out relations. The sample's
# old relations show that a small corpus, with fewer ways to go wrong, does better with less.
USUAL_THRESHOLD, SMALL_CORPUS = 0.12, 250
CLUSTERED_THRESHOLD = 0.16  # whitening within clusters raises the cosines


@dataclass(frozen=True)
class Trial:
    lesson: Lesson
    gold: np.ndarray
    pool: Encoded
    rows: np.ndarray

    def queries(self) -> Encoded:
        return self.pool.take(self.rows)


def calibrate(learner: Learner, shots: int, names: Mapping[str, str] | None = None) -> None:
    """Set the tuned method's threshold to the one with the best mean F1 in practice."""
    learner.ground.config = replace(learner.config, threshold=0.0)
    size = len(learner.ground.corpus)
    usual = CLUSTERED_THRESHOLD if learner.space.is_clustered else USUAL_THRESHOLD
    threshold = round(usual * size / (size + SMALL_CORPUS), 4)
    if trials := practice(learner, shots, names=names):
        view = learner.view(learner.ground.part_b)
        scored = [(t.gold, learner.start(t.lesson).classifier.logits(view[t.rows])) for t in trials]
        kept = 1 - learner.config.closeness_share  # a higher threshold lowers the old margins too
        threshold = round(best_threshold(scored) / SHARPNESS / kept, 4)
    learner.ground.config = replace(learner.config, threshold=threshold)


def practice(
    learner: Learner, shots: int, each: int = EPISODES_EACH, names: Mapping[str, str] | None = None
) -> list[Trial]:
    """Draw episodes from part B, as if the held-out relations were new: they give no negatives.

    Where none is held out, each of the first 12 takes its turn as the new one.
    """
    old, encoded = learner.ground.old, learner.ground.part_b
    sizes = {relation: len(rows) for relation, rows in old.part_b.groups().items()}
    held_out = learner.ground.held_out
    relations = held_out or old.relations[:HELD_OUT]
    relations = [relation for relation in relations if sizes.get(relation, 0) > 1]
    if len(sizes) < 2 or not relations:
        return []
    pool, shots = (
        Pool(old.part_b, Labelled()),
        min(shots, max(map(sizes.__getitem__, relations)) // 2),
    )
    episodes = pool.draw(relations, shots, each * len(relations), learner.config.seed)
    trials = []
    for relation in relations:
        own = [episode for episode in episodes if episode.relation == relation]
        lessons = learner.lessons(
            [encoded.take(episode.examples) for episode in own],
            [(names or {}).get(relation)] * len(own),
            unknown=held_out or [relation],
        )
        trials += [
            Trial(lesson, pool.gold(episode), encoded, episode.queries)
            for lesson, episode in zip(lessons, own, strict=True)
        ]
    return trials
