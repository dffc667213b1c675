import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro.common.data import normalise_labels


def test_labels_stay_as_typed():
    typed = ["NA", "007", "None", "nan", "-1", "C", "C++"]
    assert normalise_labels(typed) == (typed, [])


def test_numbers_and_blanks():
    values = [1, 1.0, "1", 2.5, True, None, "", " ", float("nan")]
    assert normalise_labels(values) == (["1", "1", "1", "2.5", "true", *[None] * 4], [])


def test_invisible_differences_vanish_without_a_note():
    values = ["긍정", unicodedata.normalize("NFD", "긍정"), " 긍정\xa0", "\ufeff긍정\u200b"]
    assert normalise_labels(values) == (["긍정"] * 4, [])


def test_the_commonest_spelling_names_the_class():
    labels, notes = normalise_labels(["POS", "pos", "neg", "pos "])
    assert labels == ["pos", "pos", "neg", "pos"]
    assert notes == ["Labels 'pos', 'POS' differ only in case, and are one class: 'pos'."]


def test_lookalikes_are_pointed_out_but_not_merged():
    values = ["1", "1.0", "pos", "pos.", "ｐｏｓ"]
    labels, notes = normalise_labels(values)
    assert labels == values
    assert [note.partition(" look alike")[0] for note in notes] == [
        "Labels '1', '1.0'",
        "Labels 'pos', 'pos.', 'ｐｏｓ'",
    ]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("aAbß 1.\u0301\u200b\xa0", max_size=4) | st.integers() | st.none()))
def test_normalising_twice_changes_nothing(values):
    labels, _ = normalise_labels(values)
    assert normalise_labels(labels)[0] == labels
