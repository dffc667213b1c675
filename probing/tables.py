"""The tables of a probing report. The benchmarks draw the same ones from their records."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..common.runs.report import Table, percent
from .observations import Metrics, Observation, number
from .published import BERT_BASE_SCORES, COMPARABLE, NOT_COMPARABLE
from .traces import Trace

MOST_LABELS = 60  # of a task, in the table by label


def depth_of(metrics: Metrics) -> int:
    return len(next(iter(metrics.values()))["delta"])


def summary_table(metrics: Metrics, baselines: Metrics) -> Table:
    rows = [
        [
            name,
            percent(baselines[name]["majority"], 1),
            *(_f1(each, cap) for cap in (0, -1)),
            *(_with_interval(each, key) for key in ("expected_layer", "center_of_gravity")),
        ]
        for name, each in metrics.items()
    ]
    caps = ["F1, cap 0", f"F1, cap {depth_of(metrics)}"]
    return Table(
        ["Task", "Majority", *caps, "Expected layer", "Centre of gravity"],
        rows,
        "Development scores, with 95% intervals. Those of F1 and the expected layer come from "
        "resampling sentences, and that of the centre of gravity from seeds. An expected layer is "
        "undefined where the gain over cap 0 is within noise.",
        range(1, 6),
    )


def spread_table(metrics: Metrics) -> Table:
    rows = [
        [
            name,
            *(number(each[key]) for key in ("kl_delta", "kl_mixing", "gamma")),
            each["mixing_weights"].index(max(each["mixing_weights"])),
            f"{each['steps']:,}",
        ]
        for name, each in metrics.items()
    ]
    return Table(
        ["Task", "K(Δ)", "K(s)", "γ", "Heaviest layer", "Steps"],
        rows,
        "K is the divergence from an even spread, in bits. Weights start flat, so a low K(s) can "
        "come from few steps or a low rate.",
        range(1, 6),
    )


def caps_table(metrics: Metrics, baselines: Metrics) -> Table:
    """List every figure that has a value at each cap."""
    rows, muted = [], []
    for name, each in metrics.items():
        own = baselines[name]
        control, code = each.get("control", {}), each.get("description_length", {})
        all_labels = each["f1_all_labels_by_layer"]
        shares = {
            "F1": each["f1_by_layer"],
            "F1, unscored labels too": all_labels if all_labels != each["f1_by_layer"] else None,
            "F1, this layer alone": each.get("f1_single_layers"),
            "F1, lexical": [own["lexical"], *[None] * len(each["delta"])]
            if "lexical" in own
            else None,
            "F1, random encoder": own.get("random_encoder"),
            "Accuracy": control.get("accuracy_by_layer"),
            f"Control, by {control.get('keyed_by')}": control.get("control_accuracy_by_layer"),
            "Selectivity": control.get("selectivity_by_layer"),
        }
        lines = {key: [percent(v, 1) for v in values] for key, values in shares.items() if values}
        if code:
            lines["Code length (kbit)"] = [f"{bits / 1000:,.1f}" for bits in code["bits_by_layer"]]
            lines["Compression"] = list(map(number, code["compression_by_layer"]))
        muted += range(len(rows) + 1, len(rows) + len(lines))
        rows += [[name, title, *cells] for title, cells in lines.items()]
    caps = list(map(str, range(depth_of(metrics) + 1)))
    caption = "Each cap has a probe of its own, so F1 need not rise with the cap."
    return Table(["Task", "", *caps], rows, caption, range(2, 2 + len(caps)), muted=muted)


def published_table(metrics: Metrics) -> Table:
    rows = []
    for name, each in metrics.items():
        theirs = BERT_BASE_SCORES[name]
        row = [name]
        for cap in (0, -1):
            row += [percent(each["f1_by_layer"][cap], 1), f"{theirs.f1_by_layer[cap]:.1f}"]
        row += [number(each["expected_layer"]), number(theirs.expected_layer)]
        rows.append([*row, "the same" if name in COMPARABLE else NOT_COMPARABLE])
    return Table(
        ["Task", "F1, cap 0", "cited", "F1, cap 12", "cited", "Expected layer", "cited", "Data"],
        rows,
        "Beside the BERT-base runs of Tenney, Das and Pavlick 2019; spr is their SPR2. Where they "
        "used OntoNotes, this corpus and its tag set differ.",
        range(1, 7),
    )


def observation_table(observations: Sequence[Observation]) -> Table:
    return Table(
        ["Observation", "Verdict", "Evidence"],
        observations,
        "An observation holds if the 95% intervals support every part of it, and does not hold if "
        "they contradict any part.",
    )


def label_table(by_label: Mapping[str, Mapping[str, Any]], depth: int) -> Table:
    rows = [
        [name, label, f"{own['targets']:,}", *(percent(f1, 1) for f1 in own["f1"])]
        for name, labels in by_label.items()
        for label, own in list(labels.items())[:MOST_LABELS]
    ]
    header = ["Task", "Label", "Targets", "F1, cap 0", f"F1, cap {depth}"]
    return Table(header, rows, f"Up to {MOST_LABELS} labels of each task.", range(2, 5))


def data_table(data: Mapping[str, Mapping[str, int]]) -> Table:
    header = [key.replace("_", " ").capitalize() for key in next(iter(data.values()))]
    rows = [[name, *(f"{n:,}" for n in sizes.values())] for name, sizes in data.items()]
    caption = "Train and dev count sentences. Targets without pieces, or truncated, are left out."
    return Table(["Task", *header], rows, caption, range(1, len(header) + 1))


def trace_table(trace: Trace) -> Table:
    decisions = trace.decisions
    has_gold = any(each.target.labels for each in decisions)
    return Table(
        ["Task", "Spans", *["Gold"] * has_gold, "Label, and the caps that choose it"],
        [
            [d.task, d.phrases, *[", ".join(d.target.labels)] * has_gold, d.story()]
            for d in decisions
        ],
        muted=[row for row, each in enumerate(decisions) if not each.changes],
    )


def ambiguous_table(traces: Sequence[Trace]) -> Table:
    rows = [
        [
            trace.text,
            len(trace.decisions),
            ", ".join(dict.fromkeys(d.task for d in trace.decisions)),
        ]
        for trace in traces
    ]
    return Table(
        ["Sentence", "Ambiguous targets", "In"],
        rows,
        "A target is ambiguous if no label's share of the probability, averaged over the caps, "
        "exceeds 0.7.",
        [1],
    )


def _f1(each: Mapping[str, Any], cap: int) -> str:
    low, high = (percent(end, 1) for end in each["f1_intervals"][cap])
    return f"{percent(each['f1_by_layer'][cap], 1)} [{low}, {high}]"


def _with_interval(each: Mapping[str, Any], key: str) -> str:
    ends = each[f"{key}_interval"]
    return number(each[key]) + (f" [{ends[0]:.1f}, {ends[1]:.1f}]" if ends else "")
