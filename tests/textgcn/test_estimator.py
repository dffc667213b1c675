import pickle
import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import nlprepro
from nlprepro import InputError
from nlprepro.common.classify.evaluation import evaluate
from nlprepro.common.data.choosing import pick
from nlprepro.common.data.corpus import load_corpus
from nlprepro.textgcn import TextGCN

PLAIN = {"recipe": "paper", "min_count": 1, "drop_stop_words": False, "hidden_size": 32}


@pytest.fixture(scope="module")
def parts(sample):
    train, test = sample.rows("train"), sample.rows("test")
    return pick(sample.texts, train), pick(sample.labels, train), pick(sample.texts, test)


@pytest.fixture(scope="module", params=[PLAIN, PLAIN | {"layers": 3}, {}], ids=["2", "3", "tuned"])
def model(request, parts):
    return TextGCN(**request.param).fit(parts[0], parts[1], unlabelled=parts[2])


def test_it_learns(model, sample, parts):
    gold = pick(sample.labels, sample.rows("test"))
    assert np.mean(model.transduction_[300:] == gold) > 0.5  # chance is 0.2
    assert model.score(parts[2], gold) > 0.5


def test_the_same_seed_gives_the_same_model(model, parts):
    again = clone(model).fit(parts[0], parts[1], unlabelled=parts[2])
    assert (again.label_distributions_ == model.label_distributions_).all()


def test_an_answer_does_not_depend_on_the_other_texts(model, parts):
    texts = [*parts[2][:20], ""]
    alone = np.concatenate([model.predict_proba([text]) for text in texts])
    assert (alone == model.predict_proba(texts)).all()
    assert model.predict([]).shape == (0,)


def test_a_saved_model_predicts_the_same_from_another_path(model, parts, tmp_path):
    model.save(tmp_path / "here")
    loaded = nlprepro.load(shutil.move(tmp_path / "here", tmp_path / "there"))
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert (copy.predict_proba(parts[2]) == model.predict_proba(parts[2])).all()
        assert copy.top_words() == model.top_words()


def test_predicting_needs_no_torch(model, tmp_path):
    model.save(tmp_path)
    code = "import nlprepro, sys; nlprepro.load(sys.argv[1]).predict(['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert "torch" not in loaded


def test_a_new_text_is_one_more_node_without_a_row_of_its_own(parts):
    model = TextGCN(**PLAIN, epochs=5).fit(*parts[:2])
    n, frozen = model.graph_.n_documents, model._gcn
    row = model.graph_.normalised[[0]].toarray()[0]
    hidden = np.maximum(row[n:] @ frozen.word_messages[0], 0)
    neighbours = row[n:] @ np.maximum(model.embeddings_[0][n:], 0)
    expected = (neighbours + row[0] * hidden) @ frozen.later_weights[0]
    np.testing.assert_allclose(model.predict_log_odds(parts[0][:1])[0], expected, atol=1e-5)


def test_explanations_and_unknown_words(model):
    text = "xqzv the championship coach xqzv"
    assert model.predict([text]) == ["sport"]
    assert model.explain([text], 1)[0][0][0] in ("coach", "championship")
    assert model.knows_words([text, "xqzv", ""]).tolist() == [True, False, False]


def test_test_labels_change_nothing_but_the_score(sample):
    labels = [
        ("?" if s == "test" else label)
        for label, s in zip(sample.labels, sample.splits, strict=True)
    ]
    one, other = (evaluate(TextGCN(), each) for each in (sample, replace(sample, labels=labels)))
    assert (one.probabilities == other.probabilities).all()
    assert other.record.metrics["accuracy"] == 0 < one.record.metrics["accuracy"]


def test_korean():
    corpus = load_corpus("sample-ko")
    model = TextGCN().fit(corpus.texts, corpus.labels)
    texts = ["택배가 아직도 안왔어요", "비밀번호를 잊어버렸습니다"]
    assert model.predict(texts).tolist() == ["배송", "계정"]
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    assert (model.predict_proba(decomposed) == model.predict_proba(texts)).all()
    assert model.explain(texts, 1)[1][0][0] == "비밀번호를"


def test_scikit_learn_tools(parts):
    texts, labels, _ = parts
    numbers = np.unique(labels, return_inverse=True)[1]
    assert cross_val_score(make_pipeline(TextGCN(**PLAIN)), texts, numbers, cv=2).min() > 0.35
    search = GridSearchCV(TextGCN(**PLAIN), {"epochs": np.array([1, 30])}, cv=2)
    assert search.fit(pd.Series(texts), pd.Series(labels)).best_params_ == {"epochs": 30}


@pytest.mark.parametrize("settings", [{}, PLAIN], ids=["tuned", "paper"])
def test_one_example_a_class_with_blank_labels_and_texts(settings, tmp_path):
    texts = ["good fine", "bad awful", "so good", None]
    model = TextGCN(**settings).fit(texts, [7, 3, None, float("nan")])
    assert model.transduction_[:3].tolist() == [7, 3, 7]
    assert "no word of 1 of the texts" in model.summary_["notes"][0]
    model.save(tmp_path)
    assert TextGCN.load(tmp_path).predict(["awful"]).tolist() == [3]


@pytest.mark.parametrize(
    ("settings", "texts", "labels", "message"),
    [
        ({}, ["a", "b"], ["x", "x"], "fewer than two classes"),
        ({}, ["a", "b"], ["x"], "2 texts and 1 labels"),
        ({}, "ab", ["x", "y"], "list of texts"),
        ({}, pd.DataFrame({"text": ["a", "b"], "id": [1, 2]}), ["x", "y"], "one column"),
        ({}, ["a", 5], ["x", "y"], "Text 1"),
        ({}, ["a", "b"], ["1", 1], "one type"),
        ({"recipe": "short"}, ["a", "b"], ["x", "y"], "paper, tuned"),
        ({"hiden_size": 3}, ["a", "b"], ["x", "y"], "Did you mean 'hidden_size'"),
        ({"dropout": 1}, ["a", "b"], ["x", "y"], "below 1"),
        ({"epochs": 2.5}, ["a", "b"], ["x", "y"], "whole number"),
        ({"device": "cuda:99"}, ["a", "b"], ["x", "y"], "no device"),
    ],
)
def test_bad_input(settings, texts, labels, message):
    with pytest.raises(InputError, match=message):
        TextGCN(**settings).fit(texts, labels)


def test_predicting_before_fitting():
    with pytest.raises(NotFittedError):
        TextGCN().predict(["a"])


def test_a_text_without_known_words_gets_the_class_shares_and_no_explanation():
    table = pd.DataFrame({"text": ["bad", "good", "good", "fine"], "label": list("azzz")})
    model = TextGCN(**PLAIN).fit(table[["text"]], table["label"], unlabelled=[""])
    for found in (model.predict_proba(["xqzv"])[0], model.label_distributions_[-1]):
        assert found == pytest.approx([0.25, 0.75])
    assert TextGCN().fit(table["text"], table["label"]).explain(["😀😀 xqzv"]) == [[]]
