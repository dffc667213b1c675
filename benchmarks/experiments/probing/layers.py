"""Where BERT keeps the eight tasks, and the baselines that put the scores in proportion."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....common.encoder.names import BERT_BASE, BERT_LARGE, SMALL_ENGLISH
from ....common.runs.record import Record
from ....common.runs.report import Block, Plot
from ....probing.published import (
    BERT_BASE_LEXICAL,
    BERT_BASE_SCORES,
    BERT_LARGE_SCORES,
    COMPARABLE,
)
from ....probing.tasks import PAPER_TASKS
from ...experiment import Claim, Experiment, Records, ResultTable
from .runs import experiment
lazy from ....probing import figures, observations, tables

OTHER_CORPUS = "the authors used a licensed corpus"

_SHORT = {
    task: experiment("short", "base", task, 3, encoder=BERT_BASE, lexical=True)
    for task in PAPER_TASKS
}
_SHORT["pos"] = replace(_SHORT["pos"], smoke={"encoder": SMALL_ENGLISH, "epochs": 5})
_PAPER = {
    title: {task: experiment("paper", size, task, encoder=encoder) for task in PAPER_TASKS}
    for title, size, encoder in [
        ("BERT-base", "base", BERT_BASE),
        ("BERT-large", "large", BERT_LARGE),
    ]
}
_EXTRAS = ("lexical", "random_encoder", "control", "description_length", "single_layers")
_CONTROLS = {
    task: experiment("short", "controls", task, 2, limit=2000, **dict.fromkeys(_EXTRAS, True))
    for task in ("pos", "relations")
}


def _found(records: Records, by_task: Mapping[str, Experiment]) -> dict[str, Record]:
    return {task: r for task, each in by_task.items() for r in records.of(each)[:1]}


def _joined(found: Mapping[str, Record]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the metrics and baselines of one-task records as those of a single run."""
    return (
        {task: record.metrics[task] for task, record in found.items()},
        {task: record.baselines[task] for task, record in found.items()},
    )


def _schedule(found: Mapping[str, Record], wanted: Mapping[str, Experiment]) -> list[Block]:
    stated = {f"Recipe `{r.recipe}`. {r.details['schedule']}": None for r in found.values()}
    missing = [task for task in wanted if task not in found]
    return [*stated, *[f"Not run: {', '.join(missing)}."] * bool(missing)]


def _draw_layers(records: Records) -> list[Block]:
    found = _found(records, _SHORT)
    blocks, (metrics, baselines) = _schedule(found, _SHORT), _joined(found)
    if not found:
        return blocks
    return [
        *blocks,
        Plot(figures.summary_figure(metrics), "Lines are 95% intervals."),
        tables.summary_table(metrics, baselines),
        Plot(figures.profile_figure(metrics), "Mixing weights and differential scores."),
        tables.spread_table(metrics),
        tables.caps_table(metrics, baselines),
        # The fifth observation compares tasks target by target, so it needs them in one run.
        tables.observation_table(observations.observe(metrics, None)[:-1]),
    ]


def _draw_sizes(records: Records) -> list[Block]:
    found = {title: _found(records, by_task) for title, by_task in _PAPER.items()}
    shared = [task for task in PAPER_TASKS if all(task in own for own in found.values())]
    if not shared:
        return ["Not run: the `paper` recipe needs a GPU."]
    joined = {title: _joined({t: own[t] for t in shared}) for title, own in found.items()}
    by_encoder = {title: metrics for title, (metrics, _) in joined.items()}
    blocks: list[Block] = []
    for title, (metrics, baselines) in joined.items():
        blocks.append(Plot(figures.summary_figure(metrics), title))
        blocks.append(tables.summary_table(metrics, baselines))
        blocks.append(Plot(figures.profile_figure(metrics), title))
    return [
        *blocks,
        Plot(figures.depth_summary_figure(by_encoder), "On relative depth."),
        Plot(figures.depth_profile_figure(by_encoder), "On relative depth."),
    ]


def _draw_controls(records: Records) -> list[Block]:
    found = _found(records, _CONTROLS)
    blocks, joined = _schedule(found, _CONTROLS), _joined(found)
    if not found:
        return blocks
    caption = "MiniLM, on up to 2,000 sentences of each split."
    return [*blocks, Plot(figures.curve_figure(*joined), caption), tables.caps_table(*joined)]


def _f1_claim(task: str, cap: int, published: float, made_by: Experiment, same: bool) -> Claim:
    def read(record: Record) -> float:
        return 100 * record.metrics[task]["f1_by_layer"][cap if cap == 0 else -1]

    return Claim(f"{task}, F1 at cap {cap}", published, made_by, read, OTHER_CORPUS * (not same))


def _base_claims() -> list[Claim]:
    claims = [
        _f1_claim(task, cap, BERT_BASE_SCORES[task].f1_by_layer[cap], each, task in COMPARABLE)
        for task, each in _SHORT.items()
        for cap in (0, 12)
    ]
    return claims + [
        Claim(
            f"{task}, lexical F1",
            published,
            _SHORT[task],
            lambda record, task=task: 100 * record.baselines[task]["lexical"],
        )
        for task, published in BERT_BASE_LEXICAL.items()
    ]


def _large_claims() -> list[Claim]:
    claims = []
    for task, (first, last, *layers) in BERT_LARGE_SCORES.items():
        made_by, same = _PAPER["BERT-large"][task], task in COMPARABLE and task != "spr"
        claims += [_f1_claim(task, *pair, made_by, same) for pair in ((0, first), (24, last))]
        claims += [
            Claim(
                f"{task}, {key.replace('_', ' ')}",
                published,
                made_by,
                lambda record, task=task, key=key: record.metrics[task][key],
                OTHER_CORPUS * (not same),
            )
            for key, published in zip(("expected_layer", "center_of_gravity"), layers, strict=True)
        ]
    return claims


TABLES = (
    ResultTable(
        "probing-layers",
        "Probing: the layers of BERT-base",
        list(_SHORT.values()),
        _draw_layers,
        _base_claims(),
    ),
    ResultTable(
        "probing-large",
        "Probing: BERT-base against BERT-large",
        [each for by_task in _PAPER.values() for each in by_task.values()],
        _draw_sizes,
        _large_claims(),
    ),
    ResultTable(
        "probing-controls",
        "Probing: baselines, control tasks and description length",
        list(_CONTROLS.values()),
        _draw_controls,
    ),
)
