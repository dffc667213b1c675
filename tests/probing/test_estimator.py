import json
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import nlprepro
from nlprepro import InputError
from nlprepro.common.training.seeding import seeded
from nlprepro.probing import LayerProbe, examples, load_tasks
from nlprepro.probing.loading import Tasks
from nlprepro.probing.proposer import Habits, Proposer, marked_targets, proposal_f1, train_proposer
from nlprepro.probing.sources.edges import from_records
from nlprepro.probing.tasks import Sentence, Target, Task
from nlprepro.probing.traces import Decision, parse_sentence

SENTENCE = "The market rose in March."


@pytest.fixture(scope="module")
def data():
    return load_tasks("sample", ["pos", "dependencies", "entities", "srl"], limit=30)


@pytest.fixture(scope="module")
def model(data, small):
    return LayerProbe(**small).fit(data)


def probabilities(answers):
    return [target["probability"] for answer in answers for target in answer["targets"]]


def test_the_figures_agree_with_each_other(model):
    for each in model.metrics_.values():
        assert len(each["f1_by_layer"]) == len(each["mixing_weights"]) == 3
        assert sum(each["mixing_weights"]) == pytest.approx(1)
        assert each["center_of_gravity"] == pytest.approx(np.dot(each["mixing_weights"], range(3)))
        assert each["f1_by_seed"][0] == each["f1_by_layer"][-1]
        assert (each["steps"], each["epochs"]) == (2, 2)


def test_a_task_has_the_same_figures_alone_and_others_with_another_seed(model, small):
    alone = load_tasks("sample", "pos", limit=30)
    ours = model.metrics_["pos"]["mixing_weights"]
    same, other = (LayerProbe(**small, seed=seed).fit(alone).metrics_["pos"] for seed in (0, 5))
    assert same["mixing_weights"] == pytest.approx(ours, abs=1e-6)
    assert other["mixing_weights"] != pytest.approx(ours, abs=1e-6)


def test_a_saved_model_answers_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = nlprepro.load(tmp_path / "model")
    assert loaded.trace(SENTENCE).to_json() == model.trace(SENTENCE).to_json()
    assert loaded.predict([SENTENCE]) == model.predict([SENTENCE])
    assert loaded.metrics_ == model.metrics_


def test_predictions_are_those_that_were_scored_whatever_the_batch(model):
    scored = [row for row in model.dev_predictions() if row["targets"][0]["task"] == "srl"]
    together = probabilities(model.predict(scored, "srl"))
    assert together == pytest.approx(probabilities(scored), abs=1e-3)
    alone = [p for row in scored[:5] for p in probabilities(model.predict([row], "srl"))]
    assert alone == pytest.approx(together[: len(alone)], abs=1e-5)
    assert model.predict(["", SENTENCE])[0] == {"text": "", "targets": []}


def test_a_trace_proposes_spans_for_every_task_and_takes_the_users_own(model):
    trace = model.trace("[[The market]] rose in [[March]].")
    spans = {
        task: [d.target.spans for d in trace.decisions if d.task == task] for task in model.metrics_
    }
    words = [(i, i + 1) for i in range(6)]
    assert spans["pos"] == [(word,) for word in words]
    assert [dependent for dependent, _ in spans["dependencies"]] == words
    assert {((0, 2),), ((4, 5),)} <= set(spans["entities"])
    assert ((0, 2), (4, 5)) in spans["srl"]
    assert all(len(each.answers()) == 3 for each in trace.decisions)


def test_a_marked_span_may_be_wider_than_any_in_training():
    wide, word, other = (0, 5), (5, 6), (7, 8)
    marked = [wide, word, other]
    assert marked_targets(Habits(1, 2, False), marked) == [(wide,), (word,), (other,)]
    assert marked_targets(Habits(2, 2, False), marked) == [(wide, word), (wide, other)]
    assert marked_targets(Habits(1, 1, False), marked) == [(word,), (other,)]
    assert marked_targets(Habits(2, 1, False), marked) == []


def test_given_targets_that_get_no_label_are_counted(model, monkeypatch):
    notes = []
    monkeypatch.setattr("nlprepro.probing.estimator.note", notes.append)
    targets = [{"span1": [0, 1]}, {"span1": [1, 2]}, {"span1": [0, 1], "span2": [2, 3]}]
    long = {"text": "the " * 600, "targets": [{"span1": [599, 600]}]}
    found = model.predict([{"text": "the \u200b market", "targets": targets}, long], "pos")
    assert [len(each["targets"]) for each in found] == [1, 0]
    assert "Targets left without a label: 3." in notes[-1]


def test_a_word_with_a_space_does_not_shift_the_spans_of_predictions(small):
    sentences = [Sentence(("in the", "market"), (Target(((1, 2),), ("X",)),))]
    model = LayerProbe(**small).fit(Tasks("t", "user", [Task("t", sentences, sentences)]))
    [read] = from_records(model.dev_predictions(), "predictions")
    assert read.phrase(read.targets[0].spans[0]) == "market"


@pytest.mark.parametrize("task", ["dependencies", "entities", "srl"])
def test_the_proposer_learns_its_tasks_spans(probing_of, task):
    probing = probing_of(task)
    own = probing.data.task
    trained = train_proposer(own, probing.states, seed=0)
    with seeded(0):
        untrained = Proposer(probing.states.width, trained.habits)
    seen = Task(task, own.train, own.train)
    before, after = (proposal_f1(each, seen, probing.states, 0) for each in (untrained, trained))
    assert before < 0.3 < 0.5 < after


def test_records_are_fitted_alone_or_by_task_with_every_baseline(small, sample_folder):
    lines = (sample_folder / "entities" / "train.jsonl").read_text().splitlines()
    records = list(map(json.loads, lines))
    extras = dict.fromkeys(["lexical", "random_encoder", "single_layers"], True)
    model = LayerProbe(**small | extras | {"epochs": 10, "learning_rate": 0.03, "seed": 1}).fit(
        records
    )
    metrics, baselines = model.metrics_["task"], model.baselines_["task"]
    assert model.data_["task"]["dev"] == round(len(records) / 5)
    assert metrics["f1_single_layers"][0] == pytest.approx(metrics["f1_by_layer"][0])
    assert list(baselines) == ["majority", "lexical", "random_encoder"]
    assert baselines["random_encoder"] != metrics["f1_by_layer"]
    named = LayerProbe(**small).fit({"mine": records}, {"mine": records[:3]})
    assert named.data_["mine"]["dev"] == 3


def test_misuse_is_explained(model, small):
    with pytest.raises(NotFittedError):
        LayerProbe().trace(SENTENCE)
    with pytest.raises(InputError, match="load_tasks"):
        LayerProbe(**small).fit("open")
    with pytest.raises(InputError, match=r"task, record 1: span1 \[0, 9\] is outside"):
        LayerProbe(**small).fit([{"text": "a", "targets": [{"span1": [0, 9], "label": "X"}]}])
    with pytest.raises(InputError, match="no task 'coref'"):
        model.trace(SENTENCE, "coref")
    with pytest.raises(InputError, match="in a list"):
        model.predict(SENTENCE)
    with pytest.raises(InputError, match="row 2: spans are proposed for up to 128 words"):
        model.predict([SENTENCE, "word " * 129])


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("He didn't pay Tom's $1,200.50!", "He did n't pay Tom 's $ 1,200.50 !", []),
        ("[[[[China]] Today]] said [20]", "China Today said [ 20 ]", [(0, 1), (0, 2)]),
        ("나는 서울에 갔다.", "나는 서울에 갔다 .", []),
    ],
)
def test_typed_text_is_split_as_in_treebanks(text, words, marked):
    sentence, found = parse_sentence(text)
    assert (sentence.words, found) == (tuple(words.split()), marked)


@pytest.mark.parametrize("text", ["", " ", "a " * 129, "[[a b", "a]] b", "a [[]] b"])
def test_a_sentence_that_cannot_be_traced_is_refused(text):
    with pytest.raises(InputError, match=r"1 to 128 words|do not pair up"):
        parse_sentence(text)


def test_a_decision_tells_its_changes_and_its_rivals():
    chances = np.array([[0.8, 0.1, 0.1], [0.3, 0.1, 0.0], [0.1, 0.6, 0.55]])

    def decision(gold=(), multi_label=False):
        return Decision("t", ("toronto",), Target(((0, 1),), gold), "ABC", chances, multi_label)

    assert decision().story() == "A (0–1), B (2)"
    assert decision().shares()[1].tolist() == pytest.approx([0.75, 0.25, 0])
    assert (decision().rivals(), decision(("C",)).rivals()) == ([1, 0], [2, 0])
    assert decision(multi_label=True).story() == "A at 0; −A at 1; +B +C at 2"


def test_the_listed_sentences_have_the_most_ambiguous_targets(data, small):
    model = LayerProbe(**small | {"epochs": 25, "learning_rate": 0.03, "mix_seeds": 1})
    model.fit(load_tasks("sample", "pos", limit=30))
    counts = {
        s.text: sum(d.shares().mean(axis=0).max() <= 0.7 for d in model.trace(s.text).decisions)
        for s in data.tasks[0].dev
    }
    listed = {trace.text: len(trace.decisions) for trace in model.ambiguous_}
    assert listed.items() <= counts.items()
    assert (
        list(listed.values()) == sorted((n for n in counts.values() if n >= 2), reverse=True)[:10]
    )
    assert 0 < min(listed.values()) < max(listed.values())


def test_repairs_are_counted_by_whether_semantics_was_right_first(probing_of):
    def study(name, right):
        sentences = [Sentence((f"w{i}",), (Target(((0, 1),), ("X",)),)) for i in range(len(right))]
        outcomes = SimpleNamespace(right=np.array(right, bool))
        return SimpleNamespace(
            probing=probing_of(Task(name, sentences, sentences)), outcomes=outcomes
        )

    late, never, always = [0, 0, 1], [0, 0, 0], [1, 1, 1]
    syntax = study("pos", [late, late, never, always, late, never, never, late])
    semantics = study("entities", [always] * 4 + [late] * 3)
    found = examples.repairs([syntax, semantics], seed=0)
    assert found["guided"] == {"repaired": 2, "errors": 3}
    assert found["unguided"] == {"repaired": 1, "errors": 3}
    assert examples.repairs([syntax], seed=0) is None
