"""The runs behind BertSumExt's tables of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

lazy import numpy as np

from ....common.runs.record import Record, Stopwatch, environment, peak_memory_mb
from ...experiment import job_checkpoints
lazy from ....bertsum import BertSum, Ranker
lazy from ....bertsum.corpus import Corpus, load_corpus
lazy from ....bertsum.evaluation import Picks, compare, statistics
lazy from ....bertsum.judge import Judge
lazy from ....bertsum.run import evaluate
lazy from ...peers.bertsum_rankers import Clustering, lexrank


def corpus_of(dataset: str, development: int = 0, n_test: int | None = None) -> Corpus:
    """Move `development` test documents to validation, and keep `n_test` of the others.

    The draw is the same in every run, so nothing that was tuned on is ever scored.
    """
    corpus = load_corpus(dataset)
    test = corpus.splits["test"]
    drawn = [test[row] for row in np.random.default_rng(0).permutation(len(test))]
    validation = drawn[:development] or corpus.splits["validation"]
    splits = {**corpus.splits, "validation": validation, "test": drawn[development:][:n_test]}
    return replace(corpus, splits=splits)


def trained(
    dataset: str,
    seed: int,
    *,
    recipe: str,
    development: int = 0,
    n_test: int | None = None,
    **settings: Any,
) -> Record:
    model, corpus = BertSum(recipe, seed=seed, **settings), corpus_of(dataset, development, n_test)
    return evaluate(model, corpus, job_checkpoints(), Stopwatch()).record


def baselines(dataset: str, seed: int, *, sentences: int) -> Record:
    """Score LEAD and the oracle alone."""
    watch, corpus = Stopwatch(), corpus_of(dataset)
    return _record(corpus, _judges(corpus), {}, sentences, seed, watch)


def untrained(
    dataset: str,
    seed: int,
    *,
    sentences: int,
    development: int = 0,
    n_test: int | None = None,
    peers: bool = False,
) -> Record:
    """Score the ranker, and with `peers` two others, all given the same sentences."""
    watch, corpus = Stopwatch(), corpus_of(dataset, development, n_test)
    judges = _judges(corpus)
    found = Ranker().summarize([judge.pair.document for judge in judges], sentences=sentences)
    systems = {"model": [summary.picks for summary in found]}
    if peers:
        clustering = Clustering()
        systems["lexrank"] = [lexrank(judge.sentences, sentences) for judge in judges]
        both = [clustering.with_and_without_first(j.sentences, sentences) for j in judges]
        systems["clustering"], systems["clustering_free"] = map(list, zip(*both, strict=True))
    return _record(corpus, judges, systems, sentences, seed, watch)


def _judges(corpus: Corpus) -> list[Judge]:
    return [Judge(each) for each in corpus.splits["test"] if each.document and each.references]


def _record(
    corpus: Corpus,
    judges: Sequence[Judge],
    systems: Mapping[str, Picks],
    length: int,
    seed: int,
    watch: Stopwatch,
) -> Record:
    comparison = compare(judges, systems, length)
    means, details = comparison.means(), comparison.details(seed)
    details["chosen"] = {"sentences": length}
    details["test_statistics"] = statistics([judge.pair for judge in judges])
    return Record(
        system="bertsum",
        model="The ranker" if systems else "",
        dataset=corpus.name,
        recipe="none",
        seed=seed,
        data={"test": len(judges)},
        metrics=means.pop("model", {}),
        baselines=means,
        seconds=watch.seconds(),
        peak_memory_mb=peak_memory_mb(),
        environment=environment(),
        details=details,
    )
