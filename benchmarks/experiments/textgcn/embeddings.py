"""Figures 5 and 6 and Table 3: what the model learns on 20NG."""

from collections.abc import Mapping

import numpy as np
lazy from matplotlib.axes import Axes

from ....common.classify.figures import scatter_by_class
from ....common.runs.figures import new_figure
from ....common.runs.record import Record
from ....common.runs.report import Block, Plot, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
from . import runs

TOP_WORDS: Mapping[str, str] = {
    "comp.graphics": "jpeg graphics image gif 3d images rayshade polygon pov viewer",
    "sci.space": "space orbit shuttle launch moon prb spacecraft solar mission alaska",
    "sci.med": "candida geb disease patients yeast msg vitamin syndrome infection gordon",
    "rec.autos": "car cars v12 callison engine toyota nissan v8 mustang eliot",
}

_EXPERIMENT = Experiment("textgcn/embeddings/20ng", runs.embeddings, "20ng")


def _scatter(axes: Axes, record: Record, name: str, *, legend: bool) -> None:
    triples = np.array(record.details["maps"][name].split(), int).reshape(-1, 3)
    classes = list(record.details["top_words"])
    scatter_by_class(axes, triples[:, :2], [classes[c] for c in triples[:, 2]], legend=legend)


def _maps(records: Records) -> list[Block]:
    if not (found := records.of(_EXPERIMENT)):
        return [NOT_RUN]
    documents, panels = new_figure(11, 4.8, columns=2)
    for axes, name in zip(panels, ("first_layer", "second_layer"), strict=True):
        _scatter(axes, found[0], name, legend=axes is panels[-1])
        axes.set_title(name.replace("_", " ").capitalize())
    words, axes = new_figure(8, 5.4)
    _scatter(axes, found[0], "words", legend=True)
    return [
        Plot(
            documents,
            "Figure 5: the test documents, by true class. The paper's other two panels, PV-DBOW "
            "and PTE, are of baselines that are not rerun here.",
        ),
        Plot(
            words,
            f"Figure 6: the second-layer embeddings of {runs.MAPPED_WORDS:,} random words, "
            "coloured by their largest coordinate.",
        ),
    ]


def _top_words(records: Records) -> list[Block]:
    if not (found := records.of(_EXPERIMENT)):
        return [NOT_RUN]
    rows = []
    for label, ours in found[0].details["top_words"].items():
        cited = TOP_WORDS.get(label, "").split()
        shared = len(set(ours) & set(cited)) if cited else None
        rows.append([label, ", ".join(ours), ", ".join(cited) or None, shared])
    caption = "The words with the largest second-layer value for each class, in one run."
    return [Table(["Class", "Ours", "Cited", "In both"], rows, caption, numeric=[3])]


TABLES = (
    ResultTable("textgcn-tsne", "TextGCN, Figures 5 and 6: t-SNE on 20NG", [_EXPERIMENT], _maps),
    ResultTable("textgcn-top-words", "TextGCN, Table 3: top words", [_EXPERIMENT], _top_words),
)
