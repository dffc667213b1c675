"""Ours and the peer, timed in one process on the same work."""

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ....common.runs.record import Record
from ....snowball.evaluation import encode_pool
from ....snowball.ground import Encoded
from ....snowball.instances import Instance
from ....snowball.learner import Learner
from ....snowball.rounds import one_round
from ....snowball.run import lessons_of, prepare
from ....snowball.scores import mean_scores, score
from ....snowball.vectors import PART_SIZE, StoredVectors, Vectors, as_float32
from ...peers.snowball import PlainLoop
from ..commands import cost_of, empty_folder
from ..timing import seconds_of, timing_record
from .jobs import model_and_job

EPISODES = 16
NOISE = 0.3  # of each coordinate's standard deviation
ROWS_A_PAIR = 2


def episode(dataset: str, seed: int, *, corpus: str) -> Record:
    model, job = model_and_job(dataset, seed, "short", corpus, {}, episodes=EPISODES)
    learner = prepare(model, job)
    pool = encode_pool(learner, job)
    lessons, peer = lessons_of(learner, job, pool), PlainLoop(learner.ground)
    ways = {
        "peer": lambda some: [peer.episode(lesson) for lesson in some],
        "alone": lambda some: [learner.learn([lesson])[0].classifier for lesson in some],
        "together": lambda some: [ball.classifier for ball in learner.learn(some)],
    }
    seconds, f1 = {}, {}
    for name, learn in ways.items():
        learn(lessons[:1])  # compiles, and fills the caches
        started = perf_counter()
        classifiers = learn(lessons)
        seconds[name] = (perf_counter() - started) / len(lessons)
        scores = [
            score(job.pool.gold(each), classifier.logits(pool.vectors[each.queries]))
            for each, classifier in zip(job.episodes, classifiers, strict=True)
        ]
        f1[name] = mean_scores(scores)["f1"]
    details = {"f1": f1, "corpus_rows": len(job.corpus)}
    return timing_record("snowball", "short", job.name, seed, seconds, details)


def large_round(dataset: str, seed: int, *, recipe: str, rows: int) -> Record:
    model, job = model_and_job(dataset, seed, recipe, "sample", {"pretraining": "frozen"})
    small = prepare(model, job)
    (lesson,) = lessons_of(small, job, encode_pool(small, job))
    with empty_folder() as folder:
        small.ground.use_corpus(_repeated(small.ground.corpus, rows, seed, folder), ())
        learner = Learner(small.ground)
        ball, vectors = learner.start(lesson), learner.corpus_vectors
        slowest = max(seconds_of(one_round, [ball], vectors, number) for number in range(1, 6))
    details = {"rows": rows, "candidates": max(phase.n_candidates for phase in ball.phases)}
    return timing_record("snowball", recipe, dataset, seed, {"round": slowest}, details)


def bare_command(dataset: str, seed: int) -> Record:
    with empty_folder() as folder:
        command, variables = (
            ["snowball", "--relation", "chairperson"],
            {"NUMBA_CACHE_DIR": str(folder)},
        )
        seconds = {key: cost_of(command, folder, variables).seconds for key in ("first", "again")}
    return timing_record("snowball", "tuned", dataset, seed, seconds, {})


def _repeated(corpus: Encoded[Any], n_rows: int, seed: int, folder: Path) -> Encoded[Vectors]:
    """Repeat the rows under new names and with noise, in files like those of the cache."""
    rng, source = np.random.default_rng(seed), as_float32(corpus.vectors[:])
    noise = NOISE * source.std(axis=0) * rng.standard_normal(source.shape, np.float32)
    paths = []
    for start in range(0, n_rows, PART_SIZE):
        rows = np.arange(start, min(start + PART_SIZE, n_rows)) % len(source)
        paths.append(folder / f"{start}.npy")
        np.save(paths[-1], (source[rows] + rng.choice(noise, len(rows))).astype(np.float16))
    vectors = StoredVectors(paths, (n_rows, source.shape[1]))
    instances = [Instance.joining(f"{n // ROWS_A_PAIR}", f"{n}", "x") for n in range(n_rows)]
    return Encoded(instances, vectors, vectors)
