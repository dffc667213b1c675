import shutil

import numpy as np
import pytest

import nlprepro
from nlprepro import InputError
from nlprepro.snowball import Snowball
from nlprepro.snowball.data.reading import Reader


@pytest.fixture(scope="module")
def data(sample_folder):
    test, corpus, old = (
        Reader().labelled(sample_folder / f"{name}.csv") for name in ("test", "corpus", "train")
    )
    rows = [(each.text, each.head, each.tail) for each in test.instances]
    return rows[:5], corpus.instances, (old.instances, old.relations), rows[5:]


@pytest.mark.parametrize("kind", ["paper", "short", "tuned", "alone", "cnn"])
def test_the_contract(kind, quick, data, word_vectors, tmp_path):
    examples, corpus, old, queries = data
    settings = quick | {"epochs": 1, "rounds": 2}
    settings |= {"encoder": "cnn", "vectors": word_vectors} if kind == "cnn" else {}

    def fit():
        model = Snowball({"alone": "tuned", "cnn": "short"}.get(kind, kind), **settings)
        return model.fit(
            examples, corpus, relation="chair", old=((), ()) if kind == "alone" else old
        )

    state = np.random.get_state()[1].copy()  # noqa: NPY002
    model = fit()
    found = model.predict_proba(queries)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    assert found.sum(axis=1) == pytest.approx(1)
    assert found[:, 1].std() > 0
    assert model.predict_proba(queries[7:8]) == pytest.approx(found[7:8], abs=5e-3)
    assert model.predict([]).shape == (0,)
    assert (fit().predict_proba(queries) == found).all()
    model.save(tmp_path / "saved")
    shutil.move(tmp_path / "saved", tmp_path / "moved")
    assert (nlprepro.load(tmp_path / "moved").predict_proba(queries) == found).all()


@pytest.mark.parametrize("recipe", ["short", "tuned"])
def test_a_negative_is_never_accepted(recipe, quick, data):
    examples, corpus, old, _ = data
    model = Snowball(recipe, **quick, theta=0.5).fit(examples, corpus, old=old)
    added = [each for entry in model.rounds_ for each in entry["added"]]
    negatives = [added[0], vars(model.facts_[0])]
    assert model.predict(negatives[1:]).all()
    model.fit(examples, corpus, old=old, negatives=negatives)
    texts = {each["text"] for entry in model.rounds_ for each in entry["added"]}
    assert not {each["text"] for each in negatives} & {*texts, *(f.text for f in model.facts_)}
    assert not model.predict(negatives).any()


def test_a_fact_is_its_pairs_likeliest_sentence(quick, data):
    examples, corpus, *_ = data
    model = Snowball(**quick, threshold=-0.1).fit(examples, corpus)
    best = {}
    for each, probability in zip(corpus, model.predict_proba(corpus)[:, 1], strict=True):
        best[each.head, each.tail] = max(best.get((each.head, each.tail), 0), probability)
    expected = {pair: probability for pair, probability in best.items() if probability > 0.5}
    assert {(f.head, f.tail): f.probability for f in model.facts_} == pytest.approx(
        expected, abs=0.01
    )
    assert len(expected) > 3


def test_the_target_is_dropped_from_the_old_relations(quick, data):
    examples, corpus, (rows, labels), queries = data
    clean = Snowball(**quick).fit(examples, corpus, relation="chair", old=(rows, labels))
    old = [*rows, *queries[:9]], [*labels, *["Chair"] * 9]
    mixed = Snowball(**quick).fit(examples, corpus, relation="chair", old=old)
    assert (mixed.predict_proba(queries) == clean.predict_proba(queries)).all()
    old = [*rows, examples[0], *queries[:9]], [*labels, *["leader"] * 10]
    renamed = Snowball(**quick).fit(examples, corpus, relation="chair", old=old)
    assert (renamed.predict_proba(queries) == clean.predict_proba(queries)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"examples": []}, "no examples"),
        ({"examples": [("Ann leads Acme", "Acme", "Bob")]}, "examples, row 1: the tail 'Bob'"),
        ({"examples": ["Ann leads Acme"]}, r"row 1: it is not \(text, head, tail\)"),
        ({"corpus": []}, "is empty"),
        ({"corpus": ["Ann is here."], "names": ["Ann"]}, "no sentence with a pair of names"),
        ({"negatives": [("Ann leads  Acme!", "Acme", "Ann")]}, "also among the examples"),
        ({"old": ([], ["a"])}, "0 rows but 1 labels"),
    ],
)
def test_bad_input(quick, data, change, message):
    given = {"examples": [("Ann leads Acme", "Acme", "Ann")], "corpus": data[1]}
    with pytest.raises(InputError, match=message):
        Snowball(**quick).fit(**given | change)
