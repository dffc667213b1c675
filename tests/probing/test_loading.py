import gzip
import json
import unicodedata

import pytest

from nlprepro import InputError
from nlprepro.probing import load_tasks
from nlprepro.probing.sources.conllu import dependency_task, parse_conllu, tag_task
from nlprepro.probing.states import corpora_of
from nlprepro.probing.tasks import Sentence, Target, Task


def line(index, form, upos="NOUN", head=0, relation="root", xpos="_"):
    return f"{index}\t{form}\t_\t{upos}\t{xpos}\t_\t{head}\t{relation}\t_\t_"


def treebank(path, words):
    sentences = (
        f"{line(1, word, xpos='NN')}\n{line(2, '.', 'PUNCT', 1, 'punct')}\n" for word in words
    )
    path.write_text("\n".join(sentences), encoding="utf-8")
    return path


def edges(path, *records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def record(text="a b c", label="X", **spans):
    return {"text": text, "targets": [{"span1": [0, 1], "label": label} | spans]}


def test_ranges_and_empty_nodes_are_not_words():
    lines = [
        "# sent_id = s1",
        line("0.1", "gone", "_", "_", "_"),
        line("1-2", "vámonos", "_", "_", "_"),
        line(1, "vamos", "VERB"),
        line(2, "nos", "PRON", 1, "obj"),
        line("2.1", "ir", "VERB", "_", "_"),
        line(3, "#", "SYM", 4, "dep"),
        line(4, "20 000", "NUM", 1, "obl:tmod"),
    ]
    [tree] = parse_conllu([each + "\r\n" for each in lines], "es.conllu")
    assert (tree.id, tree.forms) == ("s1", ("vamos", "nos", "#", "20 000"))
    assert [t.labels[0] for t in tag_task([tree], "upos")[0].targets] == [
        "VERB",
        "PRON",
        "SYM",
        "NUM",
    ]
    assert dependency_task([tree])[0].targets == (
        Target(((0, 1), (0, 1)), ("root",)),
        Target(((1, 2), (0, 1)), ("obj",)),
        Target(((2, 3), (3, 4)), ("dep",)),
        Target(((3, 4), (0, 1)), ("obl:tmod",)),
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("2 b _ X _ _ 1 dep _ _", "10 columns, and this one has 1"),
        (line(2, "b", head=1) + "\t_", "this one has 11"),
        (line(2, "", head=1), "FORM is empty"),
        (line(3, "b", head=1), "ID is '3', and 2 was expected"),
        (line(1, "b"), "blank line between sentences"),
        (line("two", "b", head=1), "ID is 'two'"),
        (line("3-4", "b"), "range 3-4 must start at the next word"),
        (line("2-3", "b"), "range ends at word 3"),
        (line(2, "b", head="first"), "HEAD is 'first'"),
        (line(2, "b", head=-1), "HEAD is '-1'"),
        (line(2, "b", head=7), "HEAD of word 2 is 7, in a sentence of 2 words"),
        (line(2, "b", head=2), "HEAD of word 2 is 2"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, bad, cause):
    path = tmp_path / "bad.conllu"
    path.write_text("\n".join([line(1, "fine"), "", "# text = a b", line(1, "a"), bad]))
    with pytest.raises(InputError, match=rf"bad\.conllu, line 5: .*{cause}"):
        load_tasks(path)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (record(span1=[2, 4]), r"span1 \[2, 4\] is outside its sentence; the sentence has 3 words"),
        (record(span1=[-1, 1]), "outside its sentence"),
        (record(span2=[3, 4]), r"span2 \[3, 4\] is outside"),
        (record(text=""), "has 0 words"),
        (record(span1=[1, 1]), "empty or backwards"),
        (record(span1=[0.5, 1]), "two whole numbers"),
        (record(span1=[False, True]), "two whole numbers"),
        (record(span1="0-1"), "two whole numbers"),
        (record(span1=None), "needs a span1"),
        (record(label=None), "no usable label"),
        (record(label={"a": 1}), "no usable label"),
        (record(text=["a", "b"]), "must be one string"),
        (record(span2=[1, 2]), "some targets of 'bad' have a span2"),
        ({"text": "a", "targets": {"span1": [0, 1]}}, "must be a list"),
        ({"text": "a", "targets": "[{"}, "not valid JSON"),
    ],
)
def test_a_bad_target_is_named(tmp_path, bad, cause):
    path = edges(tmp_path / "bad.jsonl", record(), record(), bad)
    with pytest.raises(InputError, match=rf"bad\.jsonl, line 3: .*{cause}"):
        load_tasks(path, dev=edges(tmp_path / "dev.jsonl", record()))


def test_labels_are_text_and_only_spaces_split_words(tmp_path):
    text = unicodedata.normalize("NFD", "한글  a\N{NO-BREAK SPACE}b c")
    path = edges(tmp_path / "t.jsonl", record(text, 1), record(text, [" b", "a"]), record(text, []))
    [task] = load_tasks(path, dev=path).tasks
    assert task.train[0].words == ("한글", "a\N{NO-BREAK SPACE}b", "c")
    assert [s.targets[0].labels for s in task.train] == [("1",), ("a", "b"), ()]
    assert task.multi_label


def test_labels_that_differ_only_in_case_are_one(tmp_path):
    path = edges(tmp_path / "t.jsonl", *(record(label=x) for x in ("LOC", "loc", "LOC", "PER")))
    loaded = load_tasks(path, dev=path)
    assert [s.targets[0].labels[0] for s in loaded.tasks[0].dev] == ["LOC", "LOC", "LOC", "PER"]
    assert "t: Labels 'LOC', 'loc' differ only in case" in loaded.notes[0]


def test_a_spreadsheet_holds_its_targets_as_json(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('Text;Targets\na b;"[{""span1"": [1, 2], ""label"": ""NA""}]"\nc;\n')
    loaded = load_tasks(path, dev=path)
    assert loaded.tasks[0].train == [
        Sentence(("a", "b"), (Target(((1, 2),), ("NA",)),), "t.csv", 2)
    ]
    assert "t: sentences without a target are left out (2)." in loaded.notes


def test_a_lone_treebank_holds_out_the_same_fifth_for_its_tasks(tmp_path):
    path = treebank(tmp_path / "ko.conllu", [f"낱말{i % 25}" for i in range(50)])
    pos, dependencies = load_tasks(path).tasks
    assert (pos.name, dependencies.name, len(pos.train), len(pos.dev)) == (
        "pos",
        "dependencies",
        40,
        10,
    )
    assert not {s.words for s in pos.train} & {s.words for s in pos.dev}
    assert [s.words for s in pos.dev] == [s.words for s in dependencies.dev]
    assert load_tasks(path, seed=1).tasks[0].dev != pos.dev
    assert load_tasks(path, "XPOS").tasks[0].labels == ["NN"]


@pytest.mark.parametrize(
    ("splits", "trained", "scored"),
    [
        ("train dev test", "train", "dev"),
        ("train test", "train", "test"),
        ("dev test", "dev", "test"),
    ],
)
def test_a_treebanks_folder_is_split_by_its_names(tmp_path, splits, trained, scored):
    for split in splits.split():
        treebank(tmp_path / f"ko_test-ud-{split}.conllu", [split])
    loaded = load_tasks(tmp_path, "pos")
    assert (loaded.tasks[0].train[0].words[0], loaded.tasks[0].dev[0].words[0]) == (trained, scored)
    assert any("test file is the one scored" in note for note in loaded.notes) == (scored == "test")


def test_a_compressed_treebank_without_heads_still_has_tags(tmp_path):
    path = tmp_path / "tags.conllu.gz"
    path.write_bytes(gzip.compress(f"\ufeff{line(1, 'a', 'X', '_', '_')}\n".encode()))
    loaded = load_tasks(path, dev=path)
    assert [task.name for task in loaded.tasks] == ["pos"]
    assert any(note.startswith("dependencies: ") and "left out" in note for note in loaded.notes)


def test_edge_files_in_a_folder_for_each_task_take_the_papers_scoring(tmp_path):
    roles = ["ARG0", "ARGM-TMP", "C-ARG1", "R-ARG0", "V"]
    for task, labels in {"srl": roles, "mine": roles, "coref": ["no", "yes"]}.items():
        for split in ("train", "development"):
            edges(tmp_path / task / f"{split}.json", *(record(label=label) for label in labels))
    scored = {task.name: task.scored(task.labels) for task in load_tasks(tmp_path).tasks}
    assert scored == {"srl": [True] * 2 + [False] * 3, "coref": [True] * 2, "mine": [True] * 5}
    assert load_tasks(tmp_path / "mine", "srl").tasks[0].scored(["V"]) == [False]


@pytest.mark.parametrize(("name", "labels"), [("coref", ["0", "1"]), ("relations", ["Other", "X"])])
def test_the_negative_class_is_not_scored(name, labels):
    sentences = [Sentence(("a",), (Target(((0, 1),), (label,)),)) for label in labels]
    assert Task(name, sentences, sentences).scored(labels) == [False, True]


def test_overlap_and_unseen_labels_are_told(tmp_path):
    train, dev = (
        edges(tmp_path / "t.jsonl", record()),
        edges(tmp_path / "d.jsonl", record(label="Y")),
    )
    assert load_tasks(train, dev=dev).notes == [
        "t: 1 of the development sentences are also in training.",
        "t: never seen in training, and counted as missed: 'Y'.",
    ]


def test_unusable_sources_are_refused_with_a_cure(tmp_path):
    def refused(cause, *arguments, **options):
        with pytest.raises(InputError, match=cause):
            load_tasks(*arguments, **options)

    refused("holds no data", tmp_path)
    refused("Unknown dataset 'ontonotes'", "ontonotes")
    refused("no task 'ner'. Give --task one of pos, ", "open", "ner")
    refused("at least 1", limit=0)
    refused("Leave out --dev", "open", dev="x")
    one = edges(tmp_path / "one.jsonl", record())
    refused("no development sentence", one)
    refused("same kind", treebank(tmp_path / "a.conllu", "ab"), dev=one)
    (tmp_path / "b.conllu").write_text("# nothing\n")
    refused("holds no sentence", tmp_path / "b.conllu")
    refused("does not say which split", tmp_path)


def test_a_limit_samples_each_split_and_overlapping_tasks_share_a_corpus():
    tasks = load_tasks("SAMPLE", ["dependencies", "pos"], limit=7).tasks
    assert [(t.name, len(t.train), len(t.dev)) for t in tasks] == [
        ("pos", 7, 7),
        ("dependencies", 7, 7),
    ]
    other = load_tasks("sample", "pos", limit=7, seed=1).tasks[0]
    assert corpora_of([*tasks, other]) == [tasks[0].sentences()] * 2 + [other.sentences()]
