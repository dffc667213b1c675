"""Scoring finished snowballs and the baselines on their episodes. Test labels are read here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..common.training.progress import progress
from .audit import added_by, diversity, purity
from .baselines import Baselines
from .data.episodes import Episode
from .data.job import Job
from .ground import Encoded, Lesson
from .learner import Learner
from .rounds import Ball
from .scores import Scores, mean_scores, score

SNOWBALL = "snowball"
TRACED_EPISODES = 48  # followed round by round; the others are scored only at their end


@dataclass
class Evaluation:
    """`mixes` has each system's scores with all queries, and with those of new relations alone."""

    mixes: dict[str, dict[str, Any]] = field(default_factory=dict)
    by_relation: dict[str, Scores] = field(default_factory=dict)
    by_round: list[dict[str, Any]] = field(default_factory=list)
    thresholds: dict[str, float] = field(default_factory=dict)
    counts: dict[str, float] = field(default_factory=dict)

    @property
    def systems(self) -> dict[str, Scores]:
        return self.mixes.get("all", {}).get("systems", {})


def encode_pool(learner: Learner, job: Job) -> Encoded:
    """Encode in the parts that other runs on the same data will find in the cache."""
    pool, ground = job.pool, learner.ground
    parts = slice(pool.n_new), slice(pool.n_new, pool.n_queries), slice(pool.n_queries, None)
    new, old, others = (ground.encode(pool.rows.instances[p], "Encoding queries") for p in parts)
    return new + old + others


def evaluate(
    learner: Learner,
    job: Job,
    pool: Encoded,
    lessons: Sequence[Lesson],
    balls: Sequence[Ball],
    n_traced: int = TRACED_EPISODES,
) -> Evaluation:
    result, view = Evaluation(), learner.view(pool)
    runs = list(zip(job.episodes, lessons, balls, strict=True))
    traces = [_trace(learner, job, pool, view, *run) for run in runs[:n_traced]]
    result.by_round = [_mean(rounds) for rounds in _by_round(traces)]
    result.counts = _mean([_counts(job, episode, ball) for episode, _, ball in runs])
    if not job.pool.gold(job.episodes[0]).any():
        return result

    baselines = Baselines(learner, len(job.episodes[0].examples))
    whitened = view if learner.is_tuned else learner.space.whitening(pool.vectors)
    scored: dict[str, dict[str, list[Scores]]] = defaultdict(lambda: defaultdict(list))
    shares, by_relation = defaultdict(list), defaultdict(list)
    with progress("Scoring episodes", len(runs)) as bar:
        for episode, lesson, ball in runs:
            queries, gold = pool.take(episode.queries), job.pool.gold(episode)
            margins = {SNOWBALL: ball.classifier.logits(view[episode.queries])}
            margins |= baselines.margins(lesson, queries, whitened[episode.queries])
            is_new = episode.queries < job.pool.n_new
            mixes = {"all": np.ones_like(is_new)} | ({} if is_new.all() else {"new": is_new})
            for mix, kept in mixes.items():
                shares[mix].append(gold[kept].mean())
                for system, values in margins.items():
                    scored[mix][system].append(score(gold[kept], values[kept]))
            by_relation[job.name_of(episode.relation)].append(scored["all"][SNOWBALL][-1])
            bar.advance()
    for mix, systems in scored.items():
        means = {system: mean_scores(each) for system, each in systems.items()}
        result.mixes[mix] = {"positive_share": float(np.mean(shares[mix])), "systems": means}
    result.by_relation = {name: mean_scores(each) for name, each in by_relation.items()}
    result.thresholds = baselines.thresholds
    return result


def _trace(
    learner: Learner,
    job: Job,
    pool: Encoded,
    view: np.ndarray,
    episode: Episode,
    lesson: Lesson,
    ball: Ball,
) -> list[dict[str, Any]]:
    """Measure after each round, beside a classifier that got as many true instances at random."""
    gold, queries, trace = job.pool.gold(episode), view[episode.queries], []
    labels = job.corpus.relations if episode.relation in job.corpus.relations else None
    for round_, classifier in enumerate(ball.history):
        rows = added_by(ball, round_)
        entry = {
            "round": round_,
            "added": len(rows),
            "purity": labels and purity(rows, labels, episode.relation),
            "diversity": diversity(ball.accepted[: len(lesson.examples) + len(rows)]),
        }
        if gold.any():
            entry |= score(gold, classifier.logits(queries))
        if gold.any() and len(episode.spare) >= max(len(rows), 1):
            true = pool.take(episode.spare[: len(rows)])
            random = score(gold, learner.fit_to(lesson, true).logits(queries))
            random["diversity"] = diversity([*lesson.examples.instances, *true.instances]) or 0
            entry |= {f"random_{key}": value for key, value in random.items()}
        trace.append(entry)
    return trace


def _counts(job: Job, episode: Episode, ball: Ball) -> dict[str, Any]:
    """How much each phase added, and how many true queries have a pair that S holds too."""
    pairs = {each.pair for each in ball.accepted}
    positives = job.pool.instances(episode.queries[job.pool.gold(episode)])
    return {
        "added_in_phase_1": len(added_by(ball, len(ball.history), [1])),
        "added_in_phase_2": len(added_by(ball, len(ball.history), [2])),
        "true_queries_with_an_accepted_pair": sum(each.pair in pairs for each in positives),
    }


def _by_round(traces: Sequence[list[dict[str, Any]]]) -> list[list[dict[str, Any]]]:
    """A snowball that stopped early stays as it was."""
    return [
        [trace[min(round_, len(trace) - 1)] | {"round": round_} for trace in traces]
        for round_ in range(max(map(len, traces)))
    ]


def _mean(entries: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Average each figure over the episodes that have it."""
    means = {}
    for key in dict.fromkeys(key for entry in entries for key in entry):
        values = [entry[key] for entry in entries if entry.get(key) is not None]
        means[key] = values[0] if len(set(values)) == 1 else np.mean(values) if values else None
    return means
