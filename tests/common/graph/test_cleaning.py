import unicodedata

import pytest

from nlprepro import InputError
from nlprepro.common.graph.cleaning import (
    check_cleaner_reads,
    is_mostly_unspaced,
    paper_words,
    unicode_words,
)
from nlprepro.common.graph.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don't like it, DON'T ask!", "i do n't like it , don't ask !"),
        ("she's (really) gone?", "she 's ( really ) gone ?"),
        ("we've; they'll\tcafé 3.5", "we 've they 'll caf 3 5"),
    ],
)
def test_paper_cleaner(text, words):
    assert paper_words(text) == words.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("배송이 늦다 또", "배송 송이 늦다 또"),
        (unicodedata.normalize("NFD", "배송이"), "배송 송이"),
        ("Café ＡＢＣ Straße 3일만에!", "café abc strasse 3 일만 만에 !"),
        ("हिन्दी भाषा 👍", "हिन्दी भाषा 👍"),
        ("東京都", "東京 京都"),
    ],
)
def test_unicode_cleaner(text, words):
    assert unicode_words(text) == words.split()


def test_the_ascii_shortcut_changes_nothing():
    text = " ".join(f"a{chr(code)}b" for code in range(128))
    assert [*unicode_words(text), "é"] == unicode_words(text + " é")


def test_paper_cleaner_refuses_what_it_would_mostly_delete():
    check_cleaner_reads("paper", ["un café très serré", "plain"])
    with pytest.raises(InputError, match="--recipe tuned"):
        check_cleaner_reads("paper", ["배송이 늦어요", "ok 환불 해주세요"])


def test_unspaced_scripts_are_recognised():
    assert is_mostly_unspaced(["배송이 너무 늦어요 ok"])
    assert not is_mostly_unspaced(["the word 배송 means delivery"])


def test_vocabulary_is_sorted_and_filtered():
    documents = [["b", "the", "a", "b"], ["rare"], ["a", "the"]]
    vocabulary, encoded = Vocabulary.fit(documents, min_count=2, stop_words={"the"})
    assert vocabulary.words == ["a", "b"]
    assert (encoded.ids.tolist(), encoded.starts.tolist()) == ([1, 0, 1, 0], [0, 3, 3, 4])
    assert vocabulary.encode([["new", "b"], []]).counts(2).toarray().tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize(("share", "kept"), [(0, "abc"), (0.09, "abc"), (0.1, "ab"), (0.9, "a")])
def test_rare_words_go_only_up_to_their_share(share, kept):
    assert Vocabulary.fit([list("aaaaaaabbc")], rare_share=share)[0].words == list(kept)


def test_one_huge_document_does_not_make_the_others_words_rare():
    documents = [[f"w{n}", f"v{n}"] for n in range(20)] + [["spam"] * 50_000]
    assert len(Vocabulary.fit(documents, rare_share=0.05)[0]) == 41
