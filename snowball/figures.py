"""The snowball against random examples, and how its accepted set changes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from ..common.runs.figures import GREY, PALETTE, new_figure

type ByRound = Sequence[Mapping[str, Any]]


def against_random(by_round: ByRound) -> Figure:
    """Bars for the sentences added so far; lines for precision and recall in both settings."""
    figure, bars = new_figure(7.2, 3.8)
    rounds = [each["round"] for each in by_round]
    bars.bar(rounds, _column(by_round, "added"), 0.55, color=GREY, alpha=0.3, label="Added")
    bars.set(
        xlabel="Round", ylabel="Sentences added so far", xticks=rounds[:: len(rounds) // 12 + 1]
    )
    lines = bars.twinx()
    for setting, prefix, style in (("Snowball", "", "-"), ("Random", "random_", "--")):
        for measure, colour, marker in zip(("precision", "recall"), PALETTE, "os", strict=False):
            if np.isfinite(values := 100 * _column(by_round, prefix + measure)).any():
                look = {"color": colour, "marker": marker, "linestyle": style}
                fill = "white" if prefix else colour
                lines.plot(rounds, values, mfc=fill, label=f"{setting}: {measure}", **look)
    lines.set(ylabel="Percent", ylim=(0, 103))
    lines.spines[["top", "left"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def comfort_zone(methods: Mapping[str, ByRound]) -> Figure:
    """A panel each for purity, diversity and recall, where they were measured."""
    titles = {"purity": "Purity of the additions", "diversity": "Diversity", "recall": "Recall"}
    shown = [
        key
        for key in titles
        if any(np.isfinite(_column(by_round, key)).any() for by_round in methods.values())
    ]
    figure, panels = new_figure(3.1 * len(shown) + 0.6, 3.1, columns=len(shown), squeeze=False)
    for axes, key in zip(panels[0], shown, strict=True):
        for (name, by_round), colour in zip(methods.items(), PALETTE, strict=False):
            rounds = [each["round"] for each in by_round]
            axes.plot(rounds, 100 * _column(by_round, key), "o-", color=colour, label=name)
            if np.isfinite(random := 100 * _column(by_round, f"random_{key}")).any():
                axes.plot(rounds, random, "--", color=colour, label=f"{name}, random true examples")
            axes.set_xticks(rounds[:: len(rounds) // 8 + 1])
        axes.set(title=f"{titles[key]} (%)", xlabel="Round")
    handles, labels = panels[0][-1].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _column(by_round: ByRound, key: str) -> np.ndarray:
    return np.array([each.get(key) for each in by_round], float)  # None becomes NaN
