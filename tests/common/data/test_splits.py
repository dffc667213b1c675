from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro.common.data import stratified_folds, stratified_holdout

quick = settings(derandomize=True, deadline=None, database=None)
# Few texts and labels, so that copies and conflicts are common.
rows = st.lists(st.tuples(st.sampled_from("abcdefghijkl"), st.sampled_from("xyzw")), min_size=1)


def distinct(labels):
    return [f"text {number}" for number in range(len(labels))]


def test_each_class_gives_its_share():
    labels = np.array(["a"] * 50 + ["b"] * 10 + ["c"])
    held = stratified_holdout(distinct(labels), labels, 0.2, seed=0)
    assert Counter(labels[held].tolist()) == {"a": 10, "b": 2}


def test_many_small_classes_still_give_a_fifth():
    labels = list(range(100)) * 2
    assert stratified_holdout(distinct(labels), labels, 0.2, seed=0).sum() == 40


def test_a_text_with_many_copies_does_not_swamp_the_held_out_part():
    texts = ["ok"] * 60 + distinct(range(40))
    for seed in range(10):
        assert stratified_holdout(texts, ["a"] * 100, 0.2, seed).sum() == 20


def test_the_seed_decides():
    labels = ["a", "b"] * 50
    for split, size in ((stratified_holdout, 0.2), (stratified_folds, 5)):
        first, again, other = (split(distinct(labels), labels, size, s).tolist() for s in (1, 1, 2))
        assert first == again != other


def test_folds_spread_large_and_small_classes():
    labels = np.array(["a"] * 9 + ["b"] * 2 + ["c"])
    folds = stratified_folds(distinct(labels), labels, 3, seed=0)
    assert np.bincount(folds).tolist() == [4, 4, 4]
    assert np.bincount(folds[labels == "a"]).tolist() == [3, 3, 3]
    assert len(set(folds[labels == "b"])) == 2


def test_mismatched_lengths_are_reported():
    with pytest.raises(ValueError, match="2 texts and 1 labels"):
        stratified_folds(["a", "b"], ["x"], 2, seed=0)


@quick
@given(rows, st.floats(0.05, 0.95), st.integers(0, 9))
def test_a_holdout_never_parts_copies_or_takes_a_whole_class(rows, share, seed):
    texts, labels = map(np.array, zip(*rows, strict=True))
    held = stratified_holdout(texts.tolist(), labels, share, seed)
    assert not set(texts[held]) & set(texts[~held])
    assert set(labels[~held]) == set(labels)


@quick
@given(rows, st.integers(2, 6), st.integers(0, 9))
def test_folds_never_part_copies_or_stay_empty_without_need(rows, n_folds, seed):
    texts, labels = zip(*rows, strict=True)
    folds = stratified_folds(texts, labels, n_folds, seed).tolist()
    assert len(set(zip(texts, folds, strict=True))) == len(set(texts))
    assert set(folds) == set(range(min(n_folds, len(set(texts)))))
