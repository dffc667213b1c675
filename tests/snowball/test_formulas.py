import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn import metrics

from nlprepro.snowball import breds, vectors
from nlprepro.snowball.audit import diversity, purity
from nlprepro.snowball.encoders.objectives import classifier_loss
from nlprepro.snowball.facts import Fact, find_facts
from nlprepro.snowball.instances import CorpusIndex, Instance
from nlprepro.snowball.rsn import Siamese, draw_batch, pairs_of
from nlprepro.snowball.scores import best_threshold, mean_scores, score
from nlprepro.snowball.tuned_ball import wrong_way
from nlprepro.snowball.vectors import products
from nlprepro.snowball.whitening import Whitening


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_siamese_score_is_the_plain_formula(rng, monkeypatch):
    monkeypatch.setattr(vectors, "BLOCK_VALUES", 24)
    x, y, w = (rng.normal(size=shape).astype(np.float32) for shape in ((11, 6), (4, 6), 6))
    plain = expit(((x[:, None] - y) ** 2) @ w + 0.5).mean(axis=1)
    assert Siamese(w, 0.5).score(x, y) == pytest.approx(plain, abs=1e-5)
    assert Siamese(w, 0.5).score(x, y, np.array([7, 2])) == pytest.approx(plain[[7, 2]], abs=1e-5)
    assert vectors.products(y, x) == pytest.approx(y @ x.T, abs=1e-5)


def test_a_batch_has_as_many_alike_pairs_as_unlike_ones(rng):
    batch = draw_batch(list(np.arange(200).reshape(10, 20)), 32, rng)
    first, second, alike = pairs_of(batch)
    assert (batch.shape, len(alike), alike.sum()) == ((8, 4), 32, 16)
    assert ((first // 20 == second // 20) == alike).all()
    assert (first != second).all()


def test_the_pretraining_loss():
    # p = 0.75, 0.5 and the first is true: 1.5 * -ln 0.75 + 0.5 * -ln 0.5.
    loss = classifier_loss(torch.tensor([[np.log(3), 0.0]]), torch.tensor([0]))
    assert loss.item() == pytest.approx(0.7781, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    gold = rng.random(200) < 0.2
    margins = (rng.normal(size=200) + gold).round(1)  # with ties
    expected = metrics.precision_recall_fscore_support(gold, margins > 0, average="binary")[:3]
    expected += (metrics.average_precision_score(gold, margins),)
    assert tuple(score(gold, margins).values()) == pytest.approx(expected)


def test_both_kinds_of_mean_f1():
    gold = np.array([True, True, False, False])
    silent, eager = score(gold, -np.ones(4)), score(gold, np.ones(4))
    assert silent["precision"] == 0
    means = mean_scores([silent, eager, score(gold, np.array([1.0, -1, -1, -1]))])
    assert (means["f1"], means["f1_of_means"]) == pytest.approx((4 / 9, 0.5))


def test_the_best_threshold_serves_all_episodes():
    gold = np.array([True, True, False])
    assert 2 <= best_threshold([(gold, np.array([5.0, 3, 2])), (gold, np.array([9.0, 4, 1]))]) < 3


def test_whitening_damps_what_varies_within_a_relation(rng):
    labels = np.repeat([0, 1], 1000)
    points = rng.normal(size=(2000, 3)) * [3, 0.3, 1] + np.outer(labels, [0, 4, 0])
    whitening = Whitening.fit(points.astype(np.float32), labels)
    white = whitening(points.astype(np.float16)).astype(float)
    assert np.linalg.norm(white, axis=1) == pytest.approx(1, abs=2e-3)
    gains = np.linalg.norm(whitening.matrix, axis=1)
    assert gains[1] > gains[2] > gains[0]


def test_only_a_relation_with_a_direction_gets_a_rival_against_swapped_names():
    first, second = np.eye(2, dtype=np.float32)
    directed, mixed = np.stack([first] * 4), np.stack([first, first, second, second])
    assert wrong_way(directed, directed[:, ::-1]).tolist() == [[-4, 4]]
    assert len(wrong_way(mixed, mixed[:, ::-1])) == 0


def test_a_sentence_is_evidence_in_one_direction():
    forward, backward = Instance("A x B", (0, 1), (4, 5)), Instance("A x B", (4, 5), (0, 1))
    corpus = [backward, forward, Instance.joining("A", "y", "B"), Instance.joining("C", "x", "D")]
    (fact,) = find_facts(corpus, np.array([0.6, 0.8, 0.9, 0.99]), refused=[3])
    assert fact == Fact("A", "B", 0.9, "A y B", row=2, n_sentences=2)


def test_purity_and_diversity():
    assert purity([0, 1, 2, 3], ["a", "b", "", "a"], "a") == 2 / 3
    assert purity([2], ["a", "b", ""], "a") is None
    wordings = [Instance.joining("X", words, "Y") for words in ("is chair of", "is head of")]
    assert diversity(wordings) == 0.5


def test_breds_learns_a_pattern_and_minds_the_order(tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nchairs 1 0\nleads 0.96 0.28\nhates 0 1\n")
    corpus = [Instance.joining(*row.split()) for row in ("A leads B", "C hates D", "A chairs Z")]
    model = breds.Breds(str(tmp_path / "v.txt"), corpus, CorpusIndex(corpus).pairs)
    (pattern,) = model.patterns([Instance.joining("A", "chairs", "B")], np.ones(3, bool), 0.5)
    assert pattern.confidence == 0.5  # 2 right, and 1 that gives A another tail: 2 / (2 + 2)
    queries = [
        Instance.joining("E", "chairs", "F"),
        corpus[1],
        Instance("E chairs F", (9, 10), (0, 1)),
    ]
    found = breds.confidence(model.represent(queries), [pattern], 0.5)
    assert found == pytest.approx([0.5 * 0.6, 0, 0])


@pytest.mark.parametrize("n_weights", [1, 3])
def test_products_read_every_finite_float16_exactly(n_weights):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values), None]
    assert (products(np.full((n_weights, 1), 2.0), values) == 2 * values.T.astype(float)).all()
    rng = np.random.default_rng(0)
    weights, vectors = rng.normal(size=(n_weights, 70)), rng.normal(size=(9, 70)).astype(np.float16)
    assert products(weights, vectors) == pytest.approx(weights @ vectors.T, abs=1e-4)
