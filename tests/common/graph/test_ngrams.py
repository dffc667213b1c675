import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from nlprepro.common.graph.cleaning import unicode_words
from nlprepro.common.graph.ngrams import NgramSpace, character_symbols, word_symbols

TEXTS = ["the cat sat on the cat", "a cat ran", "", "배송이 늦어요 배송"]


def similarities(vectors):
    return (vectors @ vectors.T).toarray()


def test_word_ngrams_equal_scikit_learns():
    _, ours = NgramSpace.fit(word_symbols(TEXTS), 2, 1000)
    options = {"token_pattern": None, "ngram_range": (1, 2), "sublinear_tf": True}
    theirs = TfidfVectorizer(tokenizer=unicode_words, **options).fit_transform(TEXTS)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(similarities(ours), similarities(theirs), atol=1e-6)


def test_character_ngrams_equal_scikit_learns():
    _, ours = NgramSpace.fit(character_symbols(TEXTS, 9), 4, 1000)
    marked = [text and f"\x02 {text[:9]} \x03" for text in TEXTS]
    options = {"analyzer": "char", "ngram_range": (1, 4), "sublinear_tf": True}
    theirs = TfidfVectorizer(**options).fit_transform(marked)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(similarities(ours), similarities(theirs), atol=1e-6)


def test_the_commonest_columns_are_kept_and_unknown_ones_ignored():
    space, _ = NgramSpace.fit(word_symbols(TEXTS), 1, 1)
    vectors = space.vectors(word_symbols(["cat dog", "the"]))
    assert vectors.toarray().ravel() == pytest.approx([1, 0])
