import html
import re
from dataclasses import replace

import numpy as np
import pytest

from nlprepro.common.classify.figures import embed_2d
from nlprepro.common.classify.report import write_classifier_report
from nlprepro.common.runs.record import Record

pytestmark = pytest.mark.filterwarnings("error")

RECORD = Record(
    system="textgcn",
    model="TextGCN",
    dataset="reviews.csv",
    recipe="tuned",
    seed=0,
    metrics={"accuracy": 0.5, "macro_f1": 0.4333},
    baselines={"tfidf_svm": {"accuracy": 0.25, "macro_f1": 0.2}},
    notes=["1 class occurs only in the test set."],
    details={"history": {"train_loss": [0.7], "validation_loss": [], "validation_accuracy": []}},
)


def report(tmp_path, record, gold, probabilities, classes):
    write_classifier_report(
        tmp_path / "report.html",
        record,
        texts=[f"<i>text {row}</i>" for row in range(len(gold))],
        gold=gold,
        probabilities=probabilities,
        classes=classes,
        vectors=probabilities,
        top_words={classes[0]: ["최고", "great"]},
        published={"The paper": 0.7674},
    )
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def table_rows(page):
    return [
        [html.unescape(cell) for cell in re.findall(r"<td.*?>(.*?)</td>", row)]
        for row in re.findall(r"<tr.*?</tr>", page)
    ]


def test_the_tables_hold_the_right_numbers(tmp_path):
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [0.2, 0.8], [0.3, 0.7]])
    page = report(tmp_path, RECORD, ["좋음", "좋음", "bad", "new"], probabilities, ["좋음", "bad"])
    assert table_rows(page) == [
        ["TextGCN", "this run", "50.00", "43.33"],
        ["TF-IDF + linear SVM", "this run", "25.00", "20.00"],
        ["The paper", "cited", "76.74", "–"],
        ["1", "좋음", "2", "100.0", "50.0", "66.7"],
        ["2", "bad", "1", "33.3", "100.0", "50.0"],
        ["3", "new", "1", "–", "0.0", "0.0"],
        ["좋음", "최고, great"],
        ["<i>text 3</i>", "new", "bad", "70.0%"],
        ["<i>text 1</i>", "좋음", "bad", "60.0%"],
    ]
    assert page.count("<svg") == 3
    assert page.count(">좋음</text>") == 3  # both axes of the matrix, and the map's legend
    assert RECORD.notes[0] in page
    assert not re.search(r'<i>|(src|href)="(?!#|data:)', page)


def test_a_run_without_test_documents_has_a_report(tmp_path):
    page = report(tmp_path, replace(RECORD, metrics={}), [], np.zeros((0, 2)), ["a", "b"])
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Scores",
        "Notes",
        "Training",
        "Top words",
        "About this run",
    ]
    assert "no labelled test documents" in page


def test_many_classes_get_a_list_of_confusions(tmp_path):
    classes = [f"class {index}" for index in range(100)]
    probabilities = np.eye(100)[[*range(100), 7, 7]]
    page = report(tmp_path, RECORD, [*classes, "class 3", "class 3"], probabilities, classes)
    assert ["class 3", "class 7", "2"] in table_rows(page)
    assert "Largest 24 of 100" in page
    assert len(page) < 400_000


@pytest.mark.parametrize(
    "vectors",
    [np.zeros((0, 3)), np.ones((1, 3)), np.ones((20, 3)), np.eye(2), np.arange(9.0)[:, None]],
    ids=["none", "one", "constant", "two", "narrow"],
)
def test_any_vectors_can_be_mapped(vectors):
    points = embed_2d(vectors, seed=0)
    assert points.shape == (len(vectors), 2)
    assert np.isfinite(points).all()


def test_the_map_keeps_neighbours_and_repeats():
    group = np.arange(40) % 2
    vectors = np.random.default_rng(0).normal(size=(40, 8)) + 10 * group[:, None]
    points = embed_2d(vectors, seed=1)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.testing.assert_array_equal(group[distances.argsort(axis=1)[:, 1]], group)
    np.testing.assert_array_equal(embed_2d(vectors, seed=1), points)
