"""The runs behind the tables of episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....common.runs.record import Record, Stopwatch
from ....snowball.calibration import calibrate
from ....snowball.data.episodes import Episode
from ....snowball.data.job import Job
from ....snowball.data.labelled import rows_by_relation
from ....snowball.evaluation import evaluate
from ....snowball.ground import Encoded, Ground, Lesson
from ....snowball.paper_ball import PaperBall
from ....snowball.published import PRECISION_AT
from ....snowball.rounds import roll
from ....snowball.run import Outcome, hints_of, lessons_of, run_episodes
from ....snowball.scores import Scores, mean_scores, score
from ....snowball.vectors import best_first
from ...experiment import job_checkpoints
from .jobs import model_and_job, without_sentences

RANKINGS = 208
POOL_RELATIONS, POOL_EACH = 20, 100


def episodes(
    dataset: str, seed: int, *, recipe: str, corpus: str, counts: Mapping[str, int], **settings: Any
) -> Record:
    """Run `counts[k]` episodes with k examples. The record's own scores are those of the first."""
    (shots, count), *others = ((int(shots), count) for shots, count in counts.items())
    model, job = model_and_job(dataset, seed, recipe, corpus, settings, shots=shots, episodes=count)
    outcome = run_episodes(model, job, job_checkpoints(), Stopwatch())
    record, learner, pool = without_sentences(outcome.record), outcome.learner, outcome.pool
    by_shots = {shots: {"episodes": count, "mixes": record.details["mixes"]}}
    relations = sorted({episode.relation for episode in job.episodes})
    for shots, count in others:
        more = replace(job, episodes=job.pool.draw(relations, shots, count, seed))
        if learner.is_tuned:
            calibrate(learner, shots, hints_of(job))
        lessons = lessons_of(learner, more, pool)
        scored = evaluate(learner, more, pool, lessons, learner.learn(lessons), n_traced=1)
        by_shots[shots] = {"episodes": count, "mixes": scored.mixes}
    record.details["by_shots"] = by_shots
    if not learner.is_tuned:
        record.details["precision_at"] = _precision_at(job, outcome, seed)
        record.details["label_guided"] = _label_guided(job, outcome)
    return record


def one_relation(
    dataset: str, seed: int, *, recipe: str, corpus: str, relation: str, count: int, **settings: Any
) -> Record:
    model, job = model_and_job(
        dataset, seed, recipe, corpus, settings, relation=relation, episodes=count
    )
    return without_sentences(run_episodes(model, job, None, Stopwatch()).record)


def precision_at(
    ground: Ground, vectors: np.ndarray, relations: Sequence[str], seed: int
) -> dict[int, float]:
    """Draw a relation and 5 examples, and rank all other sentences by the Siamese network."""
    groups, labels = list(rows_by_relation(relations).values()), np.array(relations)
    sizes, rng, hits = list(PRECISION_AT["new"]), np.random.default_rng(seed), []
    for number in range(RANKINGS):
        examples = rng.permutation(groups[number % len(groups)])[:5]
        scores = ground.siamese.score(vectors, vectors[examples])
        scores[examples] = -1
        hits.append(labels[best_first(scores, max(sizes))] == labels[examples[0]])
    return {size: float(np.mean(np.array(hits)[:, :size])) for size in sizes}


def _precision_at(job: Job, outcome: Outcome, seed: int) -> dict[str, dict[int, float]]:
    ground, labels, n_new = outcome.learner.ground, job.pool.rows.relations, job.pool.n_new
    held_out = job.old.held_out(ground.config.held_out)
    seen = [row for row in range(n_new, job.pool.n_queries) if labels[row] not in held_out]
    return {
        name: precision_at(ground, outcome.pool.siamese[rows], [labels[row] for row in rows], seed)
        for name, rows in (("old", seen), ("new", list(range(n_new))))
    }


class LabelGuidedBall(PaperBall):
    """The authors' phase 2, which reads the corpus's labels. It is here only for comparison.

    Its pool has up to 100 sentences of each of 20 labels, and the target's is always one of them.
    """

    def __init__(
        self, lesson: Lesson, ground: Ground, groups: Mapping[str, np.ndarray], target: str
    ) -> None:
        super().__init__(lesson, ground)
        self._groups, self._target, self._draws = groups, target, lesson.rng()

    def shortlist(self, rows: np.ndarray, logits: np.ndarray) -> np.ndarray:
        others = self._draws.permutation([each for each in self._groups if each != self._target])
        labels = [self._target, *others[: POOL_RELATIONS - 1]]
        pool = [self._draws.permutation(self._groups.get(each, rows[:0])) for each in labels]
        return np.intersect1d(rows, np.concat([members[:POOL_EACH] for members in pool]))


def _label_guided(job: Job, outcome: Outcome) -> Scores:
    ground, pool = outcome.learner.ground, outcome.pool
    rows = {label: own for label, own in job.corpus.groups().items() if label}
    pairs = zip(lessons_of(outcome.learner, job, pool), job.episodes, strict=True)
    balls = [LabelGuidedBall(lesson, ground, rows, episode.relation) for lesson, episode in pairs]
    roll(balls, outcome.learner.corpus_vectors)
    return mean_scores([_score(job, pool, *each) for each in zip(job.episodes, balls, strict=True)])


def _score(job: Job, pool: Encoded, episode: Episode, ball: PaperBall) -> Scores:
    return score(job.pool.gold(episode), ball.classifier.logits(pool.vectors)[episode.queries])
