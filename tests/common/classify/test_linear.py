import numpy as np
import pytest
from scipy.special import softmax
from sklearn.svm import LinearSVC

from nlprepro.common.classify.baselines import score, tfidf_baselines
from nlprepro.common.classify.mixture import fit_weights
from nlprepro.common.classify.ngram_branch import (
    Members,
    NgramBranch,
    NgramFeatures,
)
from nlprepro.common.classify.svm import fit_svm, naive_bayes_scale
from nlprepro.common.classify.task import Labelled


@pytest.fixture(scope="module")
def problem(sample):
    return *NgramFeatures.fit(sample.texts, 5), np.unique(sample.labels, return_inverse=True)[1]


@pytest.mark.parametrize("scaled", [False, True])
def test_svm_equals_liblinear(problem, scaled):
    _, vectors, labels = problem
    x = vectors["words"]
    scale = naive_bayes_scale(x, labels, 5) if scaled else None
    weights, biases = fit_svm(x, labels, 5, scale=scale, tolerance=1e-4)
    for c in range(5):
        own = x.toarray() * (scale[:, c] if scaled else 1)
        expected = LinearSVC(tol=1e-6).fit(own, labels == c).decision_function(own)
        np.testing.assert_allclose(x @ weights[:, c] + biases[c], expected, atol=2e-3)


def test_naive_bayes_scale_equals_the_formula(problem):
    _, vectors, labels = problem
    x = vectors["words"].toarray()
    inside, outside = (1 + (x[rows] > 0).sum(axis=0) for rows in (labels == 2, labels != 2))
    expected = np.abs(np.log(inside / inside.sum() * outside.sum() / outside)) + 0.5
    expected /= np.sqrt(((x * expected) ** 2).sum(axis=1).mean())
    ours = naive_bayes_scale(vectors["words"], labels, 5)[:, 2]
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


def test_the_merged_branch_is_the_weighted_sum_of_its_members(problem):
    features, vectors, labels = problem
    rows, mixture = np.arange(len(labels)), np.array([0.5, 0, 1, 2, 3, 0.2])
    members = Members.fit(vectors, Labelled(rows, labels), 5, seed=0, n_threads=2)
    expected = np.tensordot(mixture, members.scores(vectors, rows), 1)
    ours = NgramBranch.merge(features, members, mixture).logits(vectors)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_mixture_recovers_the_true_weights_and_stays_non_negative():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3, 5000, 4))
    truth = softmax(2 * scores[0] + 0.5 * scores[1] - 0.1 * scores[2], axis=1)
    labels = random.multinomial(1, truth).argmax(axis=1)
    assert fit_weights(scores, labels, np.ones(3)) == pytest.approx([2, 0.5, 0], abs=0.1)


def test_scores_by_hand():
    assert score(list("aaab"), list("aabb")) == pytest.approx(
        {"accuracy": 3 / 4, "macro_f1": (4 / 5 + 2 / 3) / 2}
    )


def test_the_svm_baseline_reads_korean_by_characters():
    texts, labels = ["배송이 늦다", "환불을 원함", "배송은 언제", "환불이 필요"], list("abab")
    found = tfidf_baselines(texts, labels, ["환불해줘", "배송해줘"], "svm", 0)
    assert found["tfidf_svm"].tolist() == ["b", "a"]
