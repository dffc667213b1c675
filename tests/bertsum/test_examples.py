import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_paragraph_is_labelled(capsys):
    runpy.run_path(str(EXAMPLES / "bertsum_labels.py"))
    assert capsys.readouterr().out.splitlines() == [
        "[1, 0, 0, 0, 0, 1]",
        "나는 자전거로 출근한다. 그래서 겨울에도 계속 탈 생각이다.",
    ]


def test_the_classifier_learns_its_comments(tiny_bert):
    example = runpy.run_path(str(EXAMPLES / "bertsum_comments.py"))
    comments = example["COMMENTS"]
    scores = example["trained"](str(tiny_bert), rate=3e-3, steps=60)(list(comments))
    assert scores.shape == (6, 2)
    assert scores.argmax(dim=1).tolist() == list(comments.values())
