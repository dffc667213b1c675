"""Ours and the peers, timed in one process on the same work."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from torch import nn

from ....bertsum import BertSum, Ranker, rouge_scores
from ....bertsum.corpus import Example, load_corpus
from ....bertsum.oracle import greedy_oracle
from ....bertsum.rouge import Scores
from ....bertsum.selection import Budget, select
from ....common.runs.record import Record
from ...peers.bertsum import AuthorsWay, plain_oracle
from ..timing import seconds_of, timing_record
lazy from ...peers.bertsum_rankers import Clustering

N_WARM_UP = 12  # other documents, on which kernels are compiled


def ranker(dataset: str, seed: int, *, n_documents: int) -> Record:
    ours, peer = Ranker(), Clustering()
    return _race(
        dataset,
        seed,
        _examples(dataset, seed, n_documents),
        lambda examples: ours.predict([each.document.text for each in examples]),
        lambda examples: [peer.summarize(each.document.text, 3) for each in examples],
        compare=False,
    )


def extractor(dataset: str, seed: int, *, n_documents: int, **settings: Any) -> Record:
    examples = _examples(dataset, seed, n_documents)
    model = _barely_trained("short", examples, seed, **settings)
    network = model.summarizer_.extractor
    with TemporaryDirectory() as folder:
        network.encoder.save(folder)
        authors = AuthorsWay(Path(folder), network.head)

        def ours(examples: Sequence[Example]) -> list[Any]:
            found = model.summarize([each.document for each in examples], truncate=True)
            return [summary.picks for summary in found]

        def peer(examples: Sequence[Example]) -> list[Any]:
            documents = [each.document.sentences() for each in examples]
            return [
                select(sentences, np.argsort(-np.array(scores), stable=True).tolist(), Budget(3))
                for sentences, scores in zip(documents, authors.scores(documents), strict=True)
            ]

        return _race(dataset, seed, examples, ours, peer, device=model.config_.device)


def oracle(dataset: str, seed: int, *, n_documents: int) -> Record:
    examples = _examples(dataset, seed, n_documents)
    return _race(
        dataset,
        seed,
        [(each.document.sentences(), each.references[0]) for each in examples],
        lambda pairs: [greedy_oracle(*pair) for pair in pairs],
        lambda pairs: [plain_oracle(*pair) for pair in pairs],
    )


def rouge(dataset: str, seed: int, *, n_documents: int) -> Record:
    examples, scorer = _examples(dataset, seed, n_documents), RougeScorer(Scores._fields, True)

    def peer(summary: str, reference: str) -> tuple[float, ...]:
        return tuple(each.fmeasure for each in scorer.score(reference, summary).values())

    return _race(
        dataset,
        seed,
        [("\n".join(each.document.sentences()[:3]), each.references[0]) for each in examples],
        lambda pairs: [rouge_scores(*pair) for pair in pairs],
        lambda pairs: [peer(*pair) for pair in pairs],
    )


def long_ranker(dataset: str, seed: int, *, words: Sequence[int]) -> Record:
    return _long(dataset, seed, Ranker(), _examples(dataset, seed, 200), words)


def long_extractor(dataset: str, seed: int, *, words: Sequence[int]) -> Record:
    examples = _examples(dataset, seed, 200)
    model = _barely_trained("tuned", examples, seed)
    nn.init.ones_(model.summarizer_.extractor.head.output.weight)  # at zero, the encoder would rest
    return _long(dataset, seed, model, examples, words)


def _examples(dataset: str, seed: int, n_documents: int) -> Sequence[Example]:
    return load_corpus(dataset, seed=seed, limit=n_documents + N_WARM_UP).splits["test"]


def _barely_trained(
    recipe: str, examples: Sequence[Example], seed: int, **settings: Any
) -> BertSum:
    """The weights' values do not change the time."""
    few = examples[:N_WARM_UP]
    model = BertSum(recipe, seed=seed, extractor_epochs=0, **{"device": "cpu"} | settings)
    return model.fit([each.document for each in few], [each.references for each in few])


def _race[T](
    dataset: str,
    seed: int,
    items: Sequence[T],
    ours: Callable[[Sequence[T]], Sequence[Any]],
    peer: Callable[[Sequence[T]], Sequence[Any]],
    *,
    compare: bool = True,
    device: str = "cpu",
) -> Record:
    seconds, results = {}, []
    for name, work in (("ours", ours), ("peer", peer)):
        work(items[:N_WARM_UP])
        started = perf_counter()
        results.append(work(items[N_WARM_UP:]))
        seconds[name] = perf_counter() - started
    details = {"same": fmean(a == b for a, b in zip(*results, strict=True))} if compare else {}
    return timing_record("bertsum", "none", Path(dataset).name, seed, seconds, details, device)


def _long(
    dataset: str,
    seed: int,
    summarizer: BertSum | Ranker,
    examples: Sequence[Example],
    words: Sequence[int],
) -> Record:
    stream = "\n\n".join(each.document.text for each in examples).split(" ")
    summarizer.predict([examples[0].document.text])
    seconds = {
        str(n): seconds_of(summarizer.predict, [" ".join(islice(cycle(stream), n))]) for n in words
    }
    return timing_record("bertsum", "none", Path(dataset).name, seed, seconds, {})
