import random
import unicodedata

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from nlprepro.benchmarks.peers.bertsum import plain_oracle
from nlprepro.bertsum import rouge_scores
from nlprepro.bertsum.document import Document, Pair
from nlprepro.bertsum.evaluation import compare, position_shares, resampled_means
from nlprepro.bertsum.judge import Judge
from nlprepro.bertsum.oracle import greedy_oracle
from nlprepro.bertsum.rouge import Reference, Scores

PHRASE = "the cat cats ran running run a U.S. 3.5 don't well-known café £5 , . dog was Dog"
WORDS = PHRASE.split()


def random_lines(generator, most):
    n_lines = generator.randint(0, most)
    return [" ".join(generator.choices(WORDS, k=generator.randint(0, 12))) for _ in range(n_lines)]


def test_english_scores_equal_rouge_score():
    generator, scorer = random.Random(0), RougeScorer(Scores._fields, use_stemmer=True)
    cases = [["\n".join(random_lines(generator, 4)) for _ in range(2)] for _ in range(500)]
    cases.append(["An ε-greedy rule works", "We study the ε-greedy rule for bandits in depth"])
    for summary, reference in cases:
        expected = scorer.score(reference, summary)
        assert rouge_scores(summary, reference) == tuple(
            expected[k].fmeasure for k in Scores._fields
        )


def test_korean_counts_pairs_of_syllables():
    text = "도서관이 문을 연다."
    assert rouge_scores(text, text) == (1, 1, 1)
    assert rouge_scores(unicodedata.normalize("NFD", text), text) == (1, 1, 1)
    assert rouge_scores("버스 요금 인상!", text) == (0, 0, 0)
    # 도서 서관 관은 문을 닫는 는다, against 도서 서관 관이 문을 연다
    assert rouge_scores("도서관은 문을 닫는다", text) == pytest.approx((6 / 11, 2 / 9, 6 / 11))


def test_all_scores_come_from_the_reference_with_the_best_rouge_1():
    assert rouge_scores("a b c", ["a b x", "c b a"]) == pytest.approx((1, 0, 1 / 3))


def test_limited_recall_cuts_the_summary():
    assert Reference("a b c d").limited_recall("a b x\ny c d") == pytest.approx((0.5, 1 / 3, 0.5))


def test_novel_bigrams():
    assert Reference("a b c").novel_bigram_share("x a b y c") == 0.5


def test_the_oracle_equals_the_plain_search():
    generator = random.Random(1)
    for _ in range(500):
        sentences, reference = random_lines(generator, 9), "\n".join(random_lines(generator, 3))
        most = generator.randint(1, 4)
        expected = plain_oracle(sentences, reference, most)
        assert greedy_oracle(sentences, reference, most) == expected


def test_the_oracle_stops_when_nothing_helps_and_prefers_the_earlier():
    assert greedy_oracle(["x y", "a b", "a b", "c d", "d z z z"], "a b c d") == [1, 3]


def test_the_oracle_reads_korean():
    sentences = ["날씨가 맑았다.", "도서관이 일요일에도 문을 연다.", "매점은 쉰다."]
    assert greedy_oracle(sentences, "도서관은 일요일에 문을 연다") == [1]


def test_lead_and_the_oracle_stand_beside_a_system():
    judges = [Judge(Pair(Document.of_sentences(["x y", "a b", "a z"]), ["q", "a b"]))] * 4
    comparison = compare(judges, {"model": [[2], [2], [1], [1]]}, 1)
    means = {name: scores["rouge1"] for name, scores in comparison.means().items()}
    assert means == {"model": 0.75, "lead": 0, "oracle": 1}
    assert comparison.details(0)["gain_intervals"]["oracle"]["rouge1"] == [1, 1]
    assert position_shares([[0, 99], [0, 1]])[:2] == [0.5, 0.25]


def test_the_bootstrap_has_the_standard_error_and_is_paired():
    scores = np.random.default_rng(0).random((400, 1))
    means = resampled_means(np.stack([scores, scores + 0.1], axis=1), seed=0)
    assert means[:, 0].std() == pytest.approx(scores.std() / 20, rel=0.1)
    assert means[:, 1] - means[:, 0] == pytest.approx(0.1)
