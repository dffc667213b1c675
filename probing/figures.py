"""The paper's figures. As in the authors' code, blue is the weights, and purple the scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..common.runs.figures import GREY, INK, PALETTE, new_figure, plain_label
from .observations import Metrics, number
from .traces import Trace

BLUE, ORANGE, GREEN, RED, PURPLE = PALETTE[:5]
MOST_PANELS = 9  # of a trace

_CENTRES = {"expected_layer": "Expected layer", "center_of_gravity": "Centre of gravity"}


def summary_figure(metrics: Metrics) -> Figure:
    """One row for each task: F1 at the first and last cap, and the two central layers."""
    top = len(next(iter(metrics.values()))["delta"])
    figure, (scores, bars) = new_figure(
        8, 1.1 + 0.52 * len(metrics), columns=2, sharey=True, width_ratios=[1, 4]
    )
    for row, each in enumerate(metrics.values()):
        for column, cap in enumerate((0, top)):
            scores.text(
                column, row, f"{100 * each['f1_by_layer'][cap]:.1f}", ha="center", va="center"
            )
        for key, colour, place in zip(
            _CENTRES, (PURPLE, BLUE), (row - 0.19, row + 0.19), strict=True
        ):
            bars.barh(place, each[key] or 0, 0.36, color=colour)
            low, high = each[f"{key}_interval"] or [each[key] or 0] * 2
            bars.hlines(place, low, high, color=INK, linewidth=1)
            end = min(max(high, each[key] or 0, 0), top) + top / 80
            bars.text(end, place, number(each[key]), va="center", fontsize=8)
    scores.set(xlim=(-0.5, 1.5), ylim=(len(metrics) - 0.5, -0.5), xlabel="F1")
    scores.set_xticks([0, 1], ["cap 0", f"cap {top}"])
    scores.set_yticks(range(len(metrics)), [plain_label(name) for name in metrics])
    scores.spines[:].set_visible(False)
    scores.tick_params(length=0)
    bars.set(xlim=(0, top), xlabel="Layer")
    bars.tick_params(axis="y", length=0)
    bars.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    _legend(figure, dict(zip(_CENTRES.values(), (PURPLE, BLUE), strict=True)))
    return figure


def profile_figure(metrics: Metrics) -> Figure:
    """One panel for each task, on one scale: the mixing weights and differential scores."""
    figure, panels = _grid(len(metrics), 2, 4.4, 1.8, sharey=True)
    for axes, (name, each) in zip(panels, metrics.items(), strict=True):
        layers, shares = np.arange(len(each["mixing_weights"])), _delta_shares(each)
        axes.bar(layers - 0.2, each["mixing_weights"], 0.4, color=BLUE)
        axes.bar(layers[1:] + 0.2, shares, 0.4, color=[RED if s < 0 else PURPLE for s in shares])
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_title(plain_label(name, 20), loc="left", fontsize=10)
        figures = f"K(s) = {each['kl_mixing']:.2f}, K(Δ) = {number(each['kl_delta'])}"
        axes.set_title(figures, loc="right", fontsize=9)
    low, high = panels[0].get_ylim()
    low, high = max(low, -0.5), min(high, 1.05)  # one noisy task must not flatten the rest
    panels[0].set_ylim(low, high)
    for axes, each in zip(panels, metrics.values(), strict=True):
        for layer, share in enumerate(_delta_shares(each), start=1):
            if not low <= share <= high:  # the bar is cut, so its value is written beside it
                end, side = (low, "bottom") if share < low else (high, "top")
                axes.text(layer + 0.45, end, f"{share:.1f}", va=side, fontsize=7)
    figure.supxlabel("Layer", fontsize=10)
    _legend(figure, {"Mixing weight s": BLUE, "Δ, as a share of the gain": PURPLE, "Δ < 0": RED})
    return figure


def curve_figure(metrics: Metrics, baselines: Metrics) -> Figure:
    """F1 at each cap with its interval, beside the baselines that were asked for."""
    figure, panels = _grid(len(metrics), 4, 2.3, 2)
    names = {"Layers up to the cap": PURPLE}
    for axes, (name, each) in zip(panels, metrics.items(), strict=True):
        f1 = 100 * np.array(each["f1_by_layer"])
        low, high = 100 * np.array(each["f1_intervals"]).T
        axes.fill_between(range(len(f1)), low, high, color=PURPLE, alpha=0.18, linewidth=0)
        axes.plot(f1, color=PURPLE, marker=".")
        others = {
            "One layer alone": (each.get("f1_single_layers"), GREEN),
            "Random encoder": (baselines[name].get("random_encoder"), ORANGE),
            "Lexical": (baselines[name].get("lexical"), GREY),
        }
        for title, (scores, colour) in others.items():
            if scores is not None:
                axes.plot(100 * np.broadcast_to(scores, f1.shape), color=colour)
                names[title] = colour
        axes.set_title(plain_label(name, 20), loc="left", fontsize=10)
    figure.supxlabel("Layer", fontsize=10)
    figure.supylabel("F1", fontsize=10)
    _legend(figure, names)
    return figure


def depth_summary_figure(by_encoder: Mapping[str, Metrics]) -> Figure:
    """The two central layers of several encoders, as shares of their depth."""
    tasks = list(next(iter(by_encoder.values())))
    height = 1.3 + len(tasks) * (0.15 + 0.16 * len(by_encoder))
    figure, panels = new_figure(8, height, columns=2, sharex=True, sharey=True)
    colours, step = _colours(list(by_encoder)), 0.8 / len(by_encoder)
    for axes, (key, title) in zip(panels, _CENTRES.items(), strict=True):
        for index, (encoder, metrics) in enumerate(by_encoder.items()):
            for row, each in enumerate(metrics.values()):
                place, depth = row - 0.4 + (index + 0.5) * step, len(each["delta"])
                axes.barh(place, (each[key] or 0) / depth, 0.9 * step, color=colours[encoder])
                if ends := each[f"{key}_interval"]:
                    axes.hlines(place, ends[0] / depth, ends[1] / depth, color=INK, linewidth=1)
                if each[key] is None:
                    axes.text(0.01, place, "undefined", va="center", fontsize=7)
        axes.set(xlim=(0, 1), ylim=(len(tasks) - 0.5, -0.5), xlabel=f"{title} / depth")
    panels[0].set_yticks(range(len(tasks)), [plain_label(name) for name in tasks])
    _legend(figure, colours)
    return figure


def depth_profile_figure(by_encoder: Mapping[str, Metrics]) -> Figure:
    """F1, the weights and the differential scores of several encoders, by relative depth."""
    tasks, colours = list(next(iter(by_encoder.values()))), _colours(list(by_encoder))
    figure, rows = new_figure(
        8.8, 0.9 + 1.3 * len(tasks), rows=len(tasks), columns=3, sharex=True, squeeze=False
    )
    for panels, task in zip(rows, tasks, strict=True):
        for encoder, metrics in by_encoder.items():
            f1, weights = (np.array(metrics[task][k]) for k in ("f1_by_layer", "mixing_weights"))
            depth = np.linspace(0, 1, len(f1))
            curves = 100 * f1, weights * len(f1), _delta_shares(metrics[task]) * (len(f1) - 1)
            for axes, curve in zip(panels, curves, strict=True):
                axes.plot(depth[-len(curve) :], curve, color=colours[encoder], marker=".")
        panels[0].set_ylabel(plain_label(task, 14))
    for axes, title in zip(rows[0], ("F1", "Weight / uniform", "Δ / uniform"), strict=True):
        axes.set_title(title, fontsize=10)
    figure.supxlabel("Relative depth, l / L", fontsize=10)
    _legend(figure, colours)
    return figure


def trace_figure(trace: Trace) -> Figure:
    """One panel for each of the targets that move the most: its two rival labels at each cap."""
    ranked = sorted(trace.decisions, key=lambda each: (not each.changes, -each.movement()))
    kept = set(map(id, ranked[:MOST_PANELS]))
    shown = [each for each in trace.decisions if id(each) in kept]
    figure, panels = _grid(len(shown), 3, 3, 1.75, sharey=True)
    for axes, decision in zip(panels, shown, strict=True):
        shares = decision.shares()
        for index, colour, shift in zip(
            decision.rivals(), (BLUE, ORANGE), (-0.2, 0.2), strict=False
        ):
            label = decision.labels[index]
            name = plain_label(label, 20) + " (gold)" * (label in decision.target.labels)
            axes.bar(
                np.arange(len(shares)) + shift, shares[:, index], 0.4, color=colour, label=name
            )
        title = f"{plain_label(decision.task, 14)}: {plain_label(decision.phrases, 26)}"
        axes.set_title(title, loc="left", fontsize=9)
        axes.set(ylim=(0, 1.5), yticks=(0, 0.5, 1))
        axes.legend(loc="upper left", frameon=False, fontsize=7, borderaxespad=0, labelspacing=0.2)
    figure.suptitle(plain_label(trace.text, 90), fontsize=10)
    figure.supxlabel("Layer cap", fontsize=10)
    return figure


def _delta_shares(each: Mapping[str, Any]) -> np.ndarray:
    """Divide Δ by the gain of the best cap, or by its own largest size if no cap gains."""
    f1, delta = each["f1_by_layer"], np.array(each["delta"])
    return delta / (max(f1) - f1[0] or abs(delta).max() or 1)


def _grid(
    n: int, most_columns: int, width: float, height: float, **options: Any
) -> tuple[Figure, Any]:
    rows = math.ceil(n / most_columns)
    columns = math.ceil(n / rows)
    size = max(width * columns, 5), height * rows + 0.7
    figure, grid = new_figure(*size, rows=rows, columns=columns, squeeze=False, **options)
    for axes in grid.flat[n:]:
        axes.remove()
    for axes in grid.flat[:n]:
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    return figure, grid.flat[:n]


def _colours(encoders: Sequence[str]) -> dict[str, str]:
    return {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(encoders)}


def _legend(figure: Figure, colours: Mapping[str, str]) -> None:
    handles = [Patch(color=colour, label=plain_label(name, 40)) for name, colour in colours.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False, fontsize=9)
