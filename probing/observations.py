"""Five observations that are often drawn from the paper, each tested on a run's own figures."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

from .tasks import SYNTACTIC

HOLDS, FAILS, NOISE, UNTESTED = "holds", "does not hold", "within noise", "not tested"

CLAIMS = (
    "Tasks follow the pipeline: POS, constituents, dependencies, SRL, coreference.",
    "Syntactic weights are peaked, and semantic ones (SPR, relations) almost flat.",
    "Most targets are settled early, while the weights favour higher layers.",
    "A peak of the weights sits on, or just after, a layer that gains much.",
    "Semantic decisions sometimes precede and repair syntactic ones.",
)
PIPELINE = ("pos", "constituents", "dependencies", "srl", "coref")
FLAT_TASKS = ("spr", "relations")
PEAKED_FROM = 0.1  # bits of K(s); BERT-large has 0.19 to 0.87 in syntax, and 0.01 in FLAT_TASKS
FEWEST_ERRORS = 20  # in each group; resampling fewer understates the noise

type Metrics = Mapping[str, Mapping[str, Any]]  # by task
type Interval = Sequence[float] | None
type Finding = tuple[str, str]  # a verdict, and the evidence for it


class Observation(NamedTuple):
    claim: str
    verdict: str
    evidence: str


def observe(metrics: Metrics, repairs: Mapping[str, Any] | None) -> list[Observation]:
    findings = [*(test(metrics) for test in (_order, _peaks, _early, _aligned)), _repaired(repairs)]
    return [Observation(claim, *finding) for claim, finding in zip(CLAIMS, findings, strict=True)]


def rank_agreement(metrics: Metrics) -> float | None:
    """Give Spearman's correlation of the expected layer and the centre of gravity, over tasks."""
    defined = [each for each in metrics.values() if each["expected_layer"] is not None]
    columns = [[each[key] for each in defined] for key in ("expected_layer", "center_of_gravity")]
    if len(defined) < 3 or min(len(set(column)) for column in columns) < 2:
        return None
    result: Any = spearmanr(columns[0], columns[1])
    return float(result.statistic)


def number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.2f}"


def _below(first: Interval, second: Interval) -> bool | None:
    """Say whether one interval lies below another. None: they overlap, or one is unknown."""
    if first is None or second is None:
        return None
    return True if first[1] < second[0] else False if second[1] < first[0] else None


def _verdict(checks: Iterable[bool | None]) -> str:
    """A claim holds if every part clearly does, and fails if any part clearly fails."""
    results = list(checks)
    return FAILS if False in results else NOISE if None in results else HOLDS


def _order(metrics: Metrics) -> Finding:
    tasks = [name for name in PIPELINE if name in metrics]
    if len(tasks) < 2:
        return UNTESTED, f"It needs two of {', '.join(PIPELINE)}."
    intervals = [metrics[name]["expected_layer_interval"] for name in tasks]
    layers = ", ".join(f"{name} {number(metrics[name]['expected_layer'])}" for name in tasks)
    verdict = _verdict(_below(*pair) for pair in combinations(intervals, 2))
    absent = ", ".join(name for name in PIPELINE if name not in metrics)
    return verdict, f"Expected layers: {layers}." + f" Not in this run: {absent}." * bool(absent)


def _peaks(metrics: Metrics) -> Finding:
    # SRL and coreference cannot stand in for FLAT_TASKS: in the paper, their weights are peaked.
    peaked, flat = ([name for name in kind if name in metrics] for kind in (SYNTACTIC, FLAT_TASKS))
    if not (peaked and flat):
        return UNTESTED, "It needs a syntactic task, and spr or relations."
    line = (PEAKED_FROM, PEAKED_FROM)
    checks = [_below(line, metrics[name]["kl_mixing_interval"]) for name in peaked]
    checks += [_below(metrics[name]["kl_mixing_interval"], line) for name in flat]
    figures = ", ".join(
        f"{name} {metrics[name]['kl_mixing']:.2f} ({metrics[name]['steps']:,} steps)"
        for name in (*peaked, *flat)
    )
    return _verdict(checks), f"K(s), where over {PEAKED_FROM} bits counts as peaked: {figures}."


def _early(metrics: Metrics) -> Finding:
    checks = {
        name: _below(each["expected_layer_interval"], each["center_of_gravity_interval"])
        for name, each in metrics.items()
    }
    return _verdict(checks.values()), "Expected layer < centre of gravity. " + _tally(checks)


def _aligned(metrics: Metrics) -> Finding:
    checks = {}
    for name, each in metrics.items():
        if each["kl_mixing"] > PEAKED_FROM:
            peak, mean = int(np.argmax(each["mixing_weights"])), fmean(each["delta"])
            near = each["delta_intervals"][max(peak - 2, 0) : peak]  # Δ(l) is at l − 1
            large = [_below((mean, mean), own) for own in near]
            checks[f"{name} (layer {peak})"] = True in large or (None if None in large else False)
    if not checks:
        return NOISE, f"No task's weights have a peak to place: K(s) is at most {PEAKED_FROM} bits."
    evidence = "Δ at the peak, or one layer below, exceeds the mean Δ. " + _tally(checks)
    return _verdict(checks.values()), evidence


def _repaired(repairs: Mapping[str, Any] | None) -> Finding:
    if repairs is None:
        return UNTESTED, "It needs syntactic errors on spans that a semantic task also labels."
    guided, unguided = (
        "{repaired:,} of {errors:,}".format_map(repairs[key]) for key in ("guided", "unguided")
    )
    low, high = repairs["difference_interval"]
    enough = min(repairs[key]["errors"] for key in ("guided", "unguided")) >= FEWEST_ERRORS
    return _verdict([_below((0, 0), (low, high)) if enough else None]), (
        f"Of the syntactic errors at cap {repairs['middle_cap']}, the top cap repairs {guided} "
        f"where the semantic tasks were already right on that span, and {unguided} elsewhere "
        f"(difference {100 * low:+.0f} to {100 * high:+.0f} points). This shows no cause."
    )


def _tally(checks: Mapping[str, bool | None]) -> str:
    groups = {
        word: [name for name, result in checks.items() if result is wanted]
        for word, wanted in (("Yes", True), ("No", False), ("Within noise", None))
    }
    return " ".join(f"{word}: {', '.join(names)}." for word, names in groups.items() if names)
