"""Why the recipes are as they are: each choice, undone on the held-out old relations."""

from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Table, percent
from ....snowball.names import MEASURES
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
lazy from . import held_out

_AS_IT_IS: dict[str, dict[str, Any]] = {"As it is": {}, "No rounds": {"rounds": 0}}
_TUNED = {
    **_AS_IT_IS,
    "No diverse selection": {"diversity": 0.0},
    "No mined negatives": {"mined_negatives": 0},
    "No name as a hint": {"name_weight": 0.0},
}
_SHORT = {
    **_AS_IT_IS,
    "The authors' rate and mu": {"learning_rate": 0.05, "mu": 0.2},
    "The authors' alpha, beta and K2": {"alpha": 0.5, "beta": 0.5, "k2": 5},
    "The authors' dropout": {"dropout": 0.5},
    "K1 for each pair": {"per_pair": True},
}
_WITH_OLD = {
    **_TUNED,
    "No rivals at all": {"rival_weight": 0.0},
    "One threshold for all examples": {"threshold_share": 0.0, "closeness_share": 0.0},
    "No calibration": {"threshold": 0.0},
}


def _run(dataset: str, seed: int, **settings: Any) -> Record:
    return held_out.run(dataset, seed, **settings)  # imported only now: drawing needs no torch


_EXPERIMENTS = {
    title: Experiment(
        f"snowball/settings/{name}", _run, "fewrel", {"corpus": "docred", **settings}, minutes=25
    )
    for title, name, settings in [
        ("`short`", "short", {"recipe": "short", "variants": _SHORT}),
        ("`tuned`", "tuned", {"recipe": "tuned", "variants": _WITH_OLD}),
        (
            "`tuned --rewind 0`",
            "unrewound",
            {"recipe": "tuned", "rewind": 0, "variants": _AS_IT_IS},
        ),
        (
            "`tuned`, no old relations",
            "own",
            {"recipe": "tuned", "pretraining": "frozen", "old": False, "variants": _TUNED},
        ),
    ]
}


def _draw(records: Records) -> list[Block]:
    rows, strong = [], []
    for title, experiment in _EXPERIMENTS.items():
        if not (found := records.of(experiment)):
            rows.append([title, NOT_RUN, *[None] * len(MEASURES)])
            continue
        strong.append(len(rows))
        for name, scores in found[0].details["variants"].items():
            rows.append([title, name, *(percent(scores[key], 1) for key in MEASURES)])
    caption = (
        "Five episodes of each of the 12 old relations that pre-training leaves out, with 5 "
        "examples and 50 queries of each old relation, in percent. The settings and thresholds "
        "were chosen on these relations, so the figures are optimistic."
    )
    return [Table(["Recipe", "Change", *MEASURES.values()], rows, caption, range(2, 6), strong)]


TABLES = (
    ResultTable(
        "snowball-settings",
        "Neural Snowball: settings, on held-out old relations",
        list(_EXPERIMENTS.values()),
        _draw,
    ),
)
