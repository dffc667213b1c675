import numpy as np

from nlprepro.common.classify.explain import influential_words
from nlprepro.common.classify.task import Task


def task(labels, given=()):
    texts = [str(row) for row in range(len(labels))]
    return Task(texts, np.array(labels), max(labels) + 1, np.array(given, int))


def test_the_papers_split_holds_out_a_tenth_of_the_labelled_rounded_down():
    fold = task([0] * 20 + [-1] * 30 + [1] * 19).random_fold(0.1, seed=0)
    assert (len(fold.train.rows), len(fold.validation.rows)) == (36, 3)
    assert sorted([*fold.train.rows, *fold.validation.rows]) == [*range(20), *range(50, 69)]


def test_a_single_example_always_trains():
    few = task([0] * 6 + [1, 2, 3])
    for seed in range(10):
        for fold in [few.random_fold(0.5, seed), *few.cross_validation(0.2, seed)]:
            assert set(fold.train.labels) == {0, 1, 2, 3}


def test_small_data_is_cross_validated_and_large_data_is_not():
    folds = task([0, 1] * 50).cross_validation(0.2, 0)
    assert sorted(row for fold in folds for row in fold.validation.rows) == list(range(100))
    assert len(task([0, 1] * 5000).cross_validation(0.2, 0)) == 1


def test_a_given_validation_split_is_used():
    given = task([0, 1] * 5, given=[8, 9])
    for fold in [given.random_fold(0.5, 0), *given.cross_validation(0.2, 0)]:
        assert fold.validation.rows.tolist() == [8, 9]


def test_a_words_influence_is_the_log_odds_lost_without_it():
    def logits(texts):
        worth = {"great": 3, "fine": 1, "dull": -2}
        rows = [[0, sum(worth.get(word, 0) for word in text.lower().split())] for text in texts]
        return np.array(rows, float).reshape(-1, 2)

    long = " ".join(f"w{n}" for n in range(200)) + " great"
    found = influential_words(logits, ["Great dull fine great film", "dull", "", long], 5)
    assert found == [[("Great", 6), ("fine", 1)], [("dull", 2)], [], [("great", 3)]]
