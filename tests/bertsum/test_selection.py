import numpy as np
import pytest

from nlprepro.bertsum.document import Document, Pair
from nlprepro.bertsum.judge import Judge, best_settings
from nlprepro.bertsum.selection import Budget, ranking, select
from nlprepro.common.errors import InputError

SENTENCES = [
    "The old bridge closed today.",
    "Repairs to the old bridge, they say, take a year.",
    "Buses will run.",
    "Shops worry a great deal.",
]
ORDER = [1, 0, 3, 2]


@pytest.mark.parametrize(("blocking", "expected"), [(3, [1, 3]), (4, [0, 1]), (0, [0, 1])])
def test_blocking_skips_a_shared_run_of_words(blocking, expected):
    assert select(SENTENCES, ORDER, Budget(2), blocking) == expected


def test_blocked_sentences_fill_what_is_left_but_copies_do_not():
    sentences = ["a b c d", "a b c d", "a b c e", "a b c f"]
    assert select(sentences, range(4), Budget(3)) == [0, 2, 3]
    assert select(["Yes.", "Yes.", "No."], range(3), Budget(2)) == [0, 2]


@pytest.mark.parametrize(
    ("words", "expected"), [(15, [1, 3]), (14, [1, 2]), (9, [0, 2]), (3, [2]), (1, [1])]
)
def test_a_word_budget_is_a_limit_unless_nothing_fits(words, expected):
    assert select(SENTENCES, ORDER, Budget(words=words)) == expected


@pytest.mark.parametrize("budget", [Budget(4), Budget(10**30), Budget(words=23)])
def test_a_budget_above_the_length_gives_everything(budget):
    assert select(SENTENCES, ORDER, budget) == [0, 1, 2, 3]


@pytest.mark.parametrize("given", [(0, None), (None, -1), (2, 5), (1.5, None)])
def test_bad_budgets(given):
    with pytest.raises(InputError, match=r"--(sentences|words)"):
        Budget(*given)


def test_headings_come_last_and_ties_go_to_the_earlier():
    document = Document("a b c", [(0, 1), (2, 3), (4, 5)], frozenset({0}))
    assert ranking(document, np.array([0.9, 0.5, 0.5])) == [1, 2, 0]


@pytest.mark.parametrize(
    ("wanted", "expected"), [([1], (1, 3)), ([0, 1], (2, 4)), ([1, 3], (2, 3))]
)
def test_validation_chooses_length_and_blocking(wanted, expected):
    reference = "\n".join(SENTENCES[index] for index in wanted)
    judge = Judge(Pair(Document.of_sentences(SENTENCES), [reference]))
    assert best_settings([judge], [np.array([3, 4, 1, 2])], range(1, 4), (3, 4, 0)) == expected


def test_a_heading_only_makes_up_the_number():
    sentences, order = ["Bridge news", *SENTENCES[:2]], [1, 2, 0]
    assert select(sentences, order, Budget(2), headings={0}) == [1, 2]
    assert select(sentences, order, Budget(words=3), headings={0}) == [1]
    assert select([*sentences, "By Ann"], [*order, 3], Budget(3), headings={0, 3}) == [0, 1, 2]


def test_lead_skips_a_title_and_a_byline():
    document = Document.split("Bridge news\nBy Ann Lee\n\n" + " ".join(SENTENCES))
    assert Judge(Pair(document, ["Bridge"])).lead(3) == [2, 3, 4]
