from xml.etree import ElementTree

import numpy as np
import pytest

from nlprepro.common.errors import InputError
from nlprepro.common.runs.figures import class_style, new_figure, plain_label, save_figure, to_svg


def cloud(n):
    figure, axes = new_figure(3, 2)
    axes.scatter(*np.random.default_rng(0).normal(size=(2, n)), s=2)
    return figure


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("PDF", b"%PDF")]
)
def test_the_same_figure_gives_the_same_bytes(tmp_path, kind, start):
    path = tmp_path / f"figure.{kind}"
    save_figure(cloud(300), path)
    first = path.read_bytes()
    save_figure(cloud(300), path)
    assert first.startswith(start)
    assert path.read_bytes() == first
    assert b"CreationDate" not in first


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.svg, \.png or \.pdf"):
        save_figure(cloud(1), tmp_path / "figure.doc")


def test_many_points_stay_small():
    assert len(to_svg(cloud(20_000))) < 100_000


@pytest.mark.filterwarnings("error")
def test_labels_stay_text():
    labels = ["배송 문의", "$5 to $10", r"\$\frac$", "_other", "<b>&</b>", "bell\x07"]
    figure, axes = new_figure()
    for label in labels:
        axes.plot([0, 1], label=plain_label(label))
    axes.legend()
    texts = ElementTree.fromstring(to_svg(figure)).findall(".//{*}text")
    shown = [text.text.lstrip("\N{ZERO WIDTH SPACE}") for text in texts[-len(labels) :]]
    assert shown == [*labels[:-1], r"bell\x07"]


def test_a_long_label_keeps_both_ends():
    assert plain_label("comp.sys\n" + "x" * 500 + ".mac", 13) == "comp.sys….mac"


def test_a_hundred_classes_all_look_different():
    styles = [class_style(index) for index in range(100)]
    assert len({style["color"] for style in styles[:20]}) == 20
    assert len({(style["color"], style["marker"]) for style in styles}) == 100
