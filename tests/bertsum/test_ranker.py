import math

import numpy as np
import pytest
from scipy.special import expit, softmax

from nlprepro.bertsum import Ranker
from nlprepro.bertsum.cues import CueModel, cues_of, overlaps
from nlprepro.bertsum.ranker import place_bonus, sentence_scores


def test_overlaps_by_hand():
    central, shared, introduced, new, like_first = overlaps([["a", "b"], ["a", "c", "c"], []])
    common, rare = math.log(2.5), math.log(4)
    share = common / (common + rare)
    assert central == pytest.approx([common / math.hypot(common, rare)] * 2 + [0])
    assert shared == pytest.approx([share, share, 0])
    assert introduced == pytest.approx([share * math.log(2), 0, 0])
    assert new == pytest.approx([1, 1 - share, 0])
    assert like_first == pytest.approx([0, share, 0])


@pytest.mark.parametrize("is_binary", [True, False])
def test_the_cue_model_meets_the_frequencies_of_its_labels(is_binary):
    cues = cues_of(["We propose it.", "Others have failed at it before.", "It works."])
    model = CueModel()
    model.fit([cues] * 400, [np.eye(3)[n] for n in (0, 0, 1, 2)] * 100, is_binary=is_binary)
    found = (expit if is_binary else softmax)(model.logits(cues))
    assert found == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_a_sentence_near_the_centroid_wins_among_equals():
    sentences, vectors = ["a", "b", "c"], np.array([[1.0, 0], [1, 1], [0, 1]])
    assert sentence_scores(sentences, vectors).argmax() == 1


def test_news_favours_its_start_and_a_report_both_ends():
    assert place_bonus(30)[[0, 10]] == pytest.approx([2.5, 2.5 / math.e])
    assert place_bonus(30, {0, 10, 20})[[1, 6, -1]] == pytest.approx([1, 1 / math.e, 1])


def test_a_title_byline_and_date_leave_news_as_it_is():
    assert place_bonus(34, {0, 1, 2, 33})[3:33].tolist() == place_bonus(30).tolist()


def test_the_last_paragraph_of_a_long_report_can_be_chosen(tiny_bert, sample_texts):
    conclusion = (
        "In all, the new hospital and the city airport will open next year, the study says."
    )
    text = "\n\n".join([*sample_texts["en"], conclusion])
    [summary] = Ranker(encoder=str(tiny_bert)).summarize([text], sentences=10)
    assert len(summary.scores) > 400
    assert str(summary).endswith(conclusion)
