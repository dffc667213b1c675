"""The runs behind the tables of growth and of inference."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize

from ....bertsum.corpus import load_corpus as load_pairs
from ....common.data.choosing import pick
from ....common.data.corpus import load_corpus
from ....common.encoder.encoder import Encoder
from ....common.encoder.names import SMALL_ENGLISH
from ....common.files import write_json_lines
from ....common.runs.record import Record
from ....snowball.data.corpus import NameSource, read_corpus
from ....snowball.data.reading import Reader
from ....snowball.instances import Instance
from ..commands import cost_of, empty_folder
from ..snowball.jobs import corpus_path
from ..timing import timing_record
lazy from ...peers.inference import sentence_transformer

SENTENCE_TOKENS = 256  # sentence-transformers' limit for MiniLM
N_WARM_UP = 200

type Arguments = Callable[[int, Path], Sequence[object]]  # of a size, writing inputs to a folder


def training(dataset: str, seed: int, *, command: str, sizes: Sequence[int]) -> Record:
    options = "--dataset", dataset, "--seed", seed, "--no-report"
    return _grown(dataset, seed, command, sizes, lambda size, _: [*options, "--limit", size])


def searching(dataset: str, seed: int, *, command: str, sizes: Sequence[int]) -> Record:
    """The examples are the first five sentences of the corpus's largest relation."""
    corpus = read_corpus(str(corpus_path(dataset)), Reader(), NameSource((), ()))
    largest = max((rows for label, rows in corpus.groups().items() if label), key=len)

    def write(path: Path, instances: Sequence[Instance]) -> Path:
        write_json_lines(
            path, ({"text": i.text, "head": i.head, "tail": i.tail} for i in instances)
        )
        return path

    def arguments(size: int, folder: Path) -> list[object]:
        examples = write(folder / "examples.jsonl", corpus.take(largest[:5]).instances)
        rows = write(folder / "corpus.jsonl", corpus.instances[:size])
        return ["--examples", examples, "--corpus", rows, "--no-report"]

    return _grown(dataset, seed, command, sizes, arguments)


def predicting(dataset: str, seed: int, *, command: str, sizes: Sequence[int]) -> Record:
    texts = load_corpus(dataset).texts
    with empty_folder() as trained:
        options = "--dataset", dataset, "--recipe", "tuned", "--out", "run", "--no-report"
        cost_of(["textgcn", *options], trained)

        def arguments(size: int, folder: Path) -> list[object]:
            write_json_lines(
                folder / "new.jsonl", ({"text": t} for t in islice(cycle(texts), size))
            )
            return [trained / "run", "new.jsonl"]

        return _grown(dataset, seed, command, sizes, arguments)


def summarising(dataset: str, seed: int, *, command: str, sizes: Sequence[int]) -> Record:
    words = "\n\n".join(each.document.text for each in load_pairs(dataset).splits["train"]).split(
        " "
    )

    def arguments(size: int, folder: Path) -> list[object]:
        (folder / "document.txt").write_text(" ".join(islice(cycle(words), size)), "utf-8")
        return ["document.txt"]

    return _grown(dataset, seed, command, sizes, arguments)


def whole(dataset: str, seed: int) -> Record:
    command = ["textgcn", "--dataset", dataset, "--seed", seed]
    with empty_folder() as folder:
        seconds = {
            key: median(cost_of([*command, *options], folder).seconds for _ in range(3))
            for key, options in {"no_report": ["--no-report"], "report": []}.items()
        }
    return timing_record("textgcn", "paper", dataset, seed, seconds, {})


def inference(dataset: str, seed: int, *, n_texts: int) -> Record:
    corpus, encoder = load_corpus(dataset), Encoder.load(SMALL_ENGLISH)
    rows = np.random.default_rng(seed).permutation(corpus.rows("train")).tolist()
    texts, labels = pick(corpus.texts, rows[:n_texts]), corpus.labels_of(rows[:n_texts])
    ways: dict[str, Callable[[Sequence[str]], np.ndarray]] = {
        "ours": lambda some: encoder.encode(
            encoder.tokenise(some, SENTENCE_TOKENS), "mean"
        ).numpy(),
        "default": sentence_transformer(SMALL_ENGLISH, bf16=False),
    }
    if encoder.bf16:  # emulated, it would be no fair peer
        ways["bf16"] = sentence_transformer(SMALL_ENGLISH, bf16=True)
    seconds, accuracy = {}, {}
    for name, encode in ways.items():
        encode(pick(corpus.texts, rows[-N_WARM_UP:]))
        started = perf_counter()
        vectors = encode(texts)
        seconds[name] = perf_counter() - started
        accuracy[name] = cross_val_score(LogisticRegression(), normalize(vectors), labels).mean()
    return timing_record("encoder", "none", dataset, seed, seconds, {"accuracy": accuracy})


def _grown(
    dataset: str, seed: int, command: str, sizes: Sequence[int], arguments: Arguments
) -> Record:
    """A first, untimed run downloads what is missing, and compiles the kernels."""
    costs = []
    for size in (sizes[0], *sizes):
        with empty_folder() as folder:
            costs.append(cost_of([*command.split(), *arguments(size, folder)], folder))
    return timing_record(
        command.split()[0], "none", Path(dataset).name, seed, {}, {"costs": costs[1:]}
    )
