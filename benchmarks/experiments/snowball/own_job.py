"""Chairperson as a user would teach it: five sentences and a corpus."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....common.runs.record import Record, Stopwatch
from ....snowball.data.dataset import (
    CHAIRPERSON,
    chairperson_examples,
    chairperson_queries,
)
from ....snowball.data.episodes import QUERIES, Pool
from ....snowball.data.job import SHOTS
from ....snowball.data.labelled import Labelled
from ....snowball.data.old import OldRelations
from ....snowball.data.reading import Reader
from ....snowball.run import run_episodes
from .jobs import model_and_job, without_sentences

DOUBTFUL = "not explicit"


def run(
    dataset: str, seed: int, *, corpus: str, sentences: str, old: bool, **settings: Any
) -> Record:
    """Score the true test sentences against 50 of each of the dataset's new relations.

    The doubtful sentences are labelled with the relation without stating it, so they are only
    counted. Without `old`, the model gets nothing from the dataset.
    """
    examples, true, doubtful = _sentences(sentences)
    model, job = model_and_job(dataset, seed, "tuned", corpus, settings)
    new, rng = job.pool.rows.take(range(job.pool.n_new)), np.random.default_rng(seed)
    drawn = (rng.permutation(rows)[:QUERIES] for rows in new.groups().values())
    scored = new.take(row for rows in drawn for row in rows) + true
    pool = Pool(scored + doubtful, Labelled())  # so that the doubtful stay out of the corpus too
    pool.add_examples(CHAIRPERSON, examples.sample(SHOTS, seed))
    episode = replace(pool.everything(CHAIRPERSON), queries=np.arange(len(scored)))
    job = replace(job, pool=pool, episodes=[episode])
    if not old:
        job = replace(job, old=OldRelations(Labelled(), Labelled()))
    record = without_sentences(run_episodes(model, job, None, Stopwatch()).record)
    accepted = int(model.predict(doubtful.instances).sum())
    record.details["not_explicit"] = {"sentences": len(doubtful), "accepted": accepted}
    return record


def _sentences(source: str) -> tuple[Labelled, Labelled, Labelled]:
    """A folder has examples.jsonl, and sentences.jsonl with the columns `split` and `explicit`."""
    if source == "chairperson-sentences":
        return chairperson_examples(), chairperson_queries(), Labelled()
    path = Path(source, "sentences.jsonl")
    rows = Reader().labelled(path)
    marks = list(map(json.loads, path.read_text("utf-8").splitlines()))
    true, doubtful = (
        rows.take(n for n, m in enumerate(marks) if m["split"] == "test" and m["explicit"] == own)
        for own in (True, False)
    )
    doubtful = replace(doubtful, relations=[DOUBTFUL] * len(doubtful))
    return Reader().labelled(Path(source, "examples.jsonl")), true, doubtful
