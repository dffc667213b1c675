"""Figures 2 to 4: accuracy against the window, the layer size and the share of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

from ....common.runs.figures import GREY, PALETTE, new_figure
from ....common.runs.report import Block, Plot, Table
from ....textgcn.config import TextGCNConfig
from ...cells import LEGEND, accuracies, accuracy, spread
from ...experiment import Claim, Experiment, Records, ResultTable
from ..classification import TITLES
from . import runs
from .accuracy import PAPER

type Curves = Mapping[str, Sequence[float]]  # by dataset


@dataclass(frozen=True)
class Sweep:
    """`published` and `cited` hold the mean accuracies that the authors plotted."""

    setting: str
    axis: str
    values: Sequence[int]
    published: Curves
    cited: Mapping[str, Curves] = field(default_factory=dict)

    def experiment(self, dataset: str, value: int) -> Experiment:
        if getattr(TextGCNConfig, self.setting, None) == value:
            return PAPER[dataset]
        run = runs.label_proportion if self.setting == "percent" else runs.paper
        name = f"textgcn/{self.setting.replace('_', '-')}/{dataset}-{value}"
        seeds = 1 if dataset == "20ng" else 3
        return Experiment(name, run, dataset, {self.setting: value}, seeds, paper_seeds=10)

    def table(self, name: str, title: str) -> ResultTable:
        experiments = [self.experiment(d, value) for d in self.published for value in self.values]
        claims = [
            Claim(f"{TITLES[d]}, {value}", figure, self.experiment(d, value), accuracy)
            for d, curve in self.published.items()
            for value, figure in zip(self.values, curve, strict=True)
        ]
        return ResultTable(name, title, experiments, self._draw, claims)

    def _draw(self, records: Records) -> list[Block]:
        figure, panels = new_figure(9.5, 3.4, columns=len(self.published))
        rows = []
        for axes, (dataset, published) in zip(panels, self.published.items(), strict=True):
            found = [records.of(self.experiment(dataset, value)) for value in self.values]
            measured = {"TextGCN, ours": [accuracies(each) for each in found]}
            if self.cited:
                measured["TF-IDF + SVM, ours"] = [accuracies(each, "tfidf_svm") for each in found]
            for (name, scores), colour in zip(measured.items(), PALETTE, strict=False):
                rows.append([TITLES[dataset], name, *map(spread, scores)])
                points = [
                    (value, fmean(each), stdev(each) if len(each) > 1 else 0)
                    for value, each in zip(self.values, scores, strict=True)
                    if each
                ]
                if points:
                    axes.errorbar(*zip(*points, strict=True), fmt="o-", c=colour, label=name)
            cited = {"TextGCN": published} | {name: c[dataset] for name, c in self.cited.items()}
            for (name, curve), marker in zip(cited.items(), "os^vx", strict=False):
                colour, label = PALETTE[0] if name == "TextGCN" else GREY, f"{name}, cited"
                axes.plot(self.values, curve, f"{marker}:", c=colour, mfc="none", label=label)
                rows.append([TITLES[dataset], label, *(f"{value:.2f}" for value in curve)])
            axes.set(title=TITLES[dataset], xlabel=self.axis, xticks=self.values)
        panels[0].set_ylabel("Test accuracy (%)")
        panels[-1].legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9)
        header = ["Dataset", "Model", *map(str, self.values)]
        return [
            Plot(figure, "Bars are one standard deviation over seeds."),
            Table(header, rows, LEGEND, numeric=range(2, len(header))),
        ]


_WINDOW = Sweep(
    "window_size",
    "Window size",
    (5, 10, 15, 20, 25, 30),
    {
        "r8": (96.93, 97.02, 97.18, 97.07, 97.02, 96.78),
        "mr": (76.08, 76.58, 76.87, 76.74, 76.67, 76.71),
    },
)
_LAYER_SIZE = Sweep(
    "hidden_size",
    "Size of the first layer",
    (10, 50, 100, 150, 200, 250, 300),
    {
        "r8": (94.34, 96.91, 97.25, 97.04, 97.07, 97.28, 97.18),
        "mr": (75.84, 76.15, 76.52, 76.49, 76.74, 76.55, 76.47),
    },
)
_LABELS = Sweep(
    "percent",
    "Share of the training texts (%)",
    (1, 5, 10, 20),
    {"r8": (88.30, 94.24, 94.34, 96.00), "20ng": (49.77, 70.78, 78.47, 80.63)},
    {
        "CNN-non-static": {
            "r8": (79.73, 88.66, 88.30, 91.87),
            "20ng": (14.93, 33.50, 48.59, 75.23),
        },
        "LSTM, pretrained": {
            "r8": (19.29, 89.10, 89.78, 93.10),
            "20ng": (9.55, 30.83, 38.37, 54.31),
        },
        "Graph-CNN-C": {"r8": (82.06, 92.09, 92.43, 95.19), "20ng": (30.24, 56.92, 66.91, 73.29)},
        "TF-IDF + LR": {"r8": (52.67, 80.72, 81.45, 87.16), "20ng": (11.40, 45.15, 66.04, 74.68)},
    },
)

TABLES = (
    _WINDOW.table("textgcn-window", "TextGCN, Figure 2: window size"),
    _LAYER_SIZE.table("textgcn-layer-size", "TextGCN, Figure 3: size of the first layer"),
    _LABELS.table("textgcn-labels", "TextGCN, Figure 4: share of the training texts"),
)
