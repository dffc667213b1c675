import json
import lzma

import pytest

from nlprepro.common.data.download import data_home, is_present
from nlprepro.probing.datasets import DATASETS
from nlprepro.probing.sources.ewt import brackets
from nlprepro.probing.sources.gum import mentions
from nlprepro.probing.sources.open_tasks import OpenTasks
from nlprepro.probing.states import corpora_of
from nlprepro.probing.tasks import PAPER_TASKS


@pytest.fixture(scope="module")
def converters():
    if not (data_home() / "edges").is_dir() or not all(map(is_present, DATASETS)):
        pytest.skip("needs probing's five datasets, and the reference files in $REPRO_DATA/edges")
    return OpenTasks()


@pytest.mark.parametrize("task", PAPER_TASKS)
@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_a_converter_gives_the_reference_files(converters, task, split):
    def record(sentence):
        targets = [
            t.spans_as_json() | {"label": list(t.labels) if task == "spr" else t.labels[0]}
            for t in sentence.targets
        ]
        return {"text": sentence.text, "targets": targets}

    with lzma.open(data_home() / "edges" / task / f"{split}.jsonl.xz") as file:
        for sentence, line in zip(converters.split(task, split), file, strict=True):
            assert record(sentence) == json.loads(line)


def test_tasks_on_one_treebank_share_one_corpus(converters):
    tasks = [converters.task(name) for name in ("dependencies", "srl", "entities", "coref")]
    corpora = corpora_of(tasks)
    assert corpora[0] == corpora[1] != corpora[2] == corpora[3]
    assert all(task.sentences() <= corpus for task, corpus in zip(tasks, corpora, strict=True))


def test_brackets_come_in_opening_order_with_every_node_of_a_chain():
    assert brackets(["(TOP(S(NP(NP*))", "(VP*", "(NP*))))"]) == [
        ((0, 3), "TOP"),
        ((0, 3), "S"),
        ((0, 1), "NP"),
        ((0, 1), "NP"),
        ((1, 3), "VP"),
        ((2, 3), "NP"),
    ]


def test_a_closing_bracket_ends_the_latest_mention_of_its_own_chain():
    found = mentions(["(1-org(2-place", "(1-org", "1)2)", "_", "(3-time)1)"])
    assert found == [
        ((0, 3), ["2", "place"]),
        ((0, 5), ["1", "org"]),
        ((1, 3), ["1", "org"]),
        ((4, 5), ["3", "time"]),
    ]
