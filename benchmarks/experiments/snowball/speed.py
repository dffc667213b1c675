"""Neural Snowball's speed."""

from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Table
from ...cells import NOT_RUN
from ...experiment import Experiment, Records, ResultTable
lazy from . import timings


def _episode(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.episode(dataset, seed, **settings)  # imported only now: drawing needs no torch


def _round(dataset: str, seed: int, **settings: Any) -> Record:
    return timings.large_round(dataset, seed, **settings)


def _command(dataset: str, seed: int) -> Record:
    return timings.bare_command(dataset, seed)


_EPISODE = Experiment("snowball/speed/episode", _episode, "fewrel", {"corpus": "docred"})
_ROUNDS = {
    recipe: Experiment(
        f"snowball/speed/round-{recipe}", _round, "sample", {"recipe": recipe, "rows": 1_000_000}
    )
    for recipe in ("short", "tuned")
}
_COMMAND = Experiment("snowball/speed/command", _command, "sample")
_ALL = [_EPISODE, *_ROUNDS.values(), _COMMAND]


def _draw(records: Records) -> list[Block]:
    episodes, rounds, command = [[NOT_RUN, *[None] * 3]], [], [NOT_RUN] * 2
    for record in records.of(_EPISODE)[:1]:
        s, f1 = record.seconds, record.details["f1"]
        episodes = [
            [title, f"{1000 * s[key]:,.0f}", f"{s['peer'] / s[key]:.1f}×", f"{100 * f1[key]:.1f}"]
            for key, title in {
                "peer": "Plain PyTorch loop",
                "alone": "Ours, one episode at a time",
                "together": "Ours, side by side, as `repro snowball` runs them",
            }.items()
        ]
    for recipe, experiment in _ROUNDS.items():
        cells = [NOT_RUN, None, None]
        for r in records.of(experiment)[:1]:
            memory = f"{r.peak_memory_mb * 2**20 / 1e9:.2f}"
            cells = [f"{r.details['candidates']:,}", f"{r.seconds['round']:.2f}", memory]
        rounds.append([f"`{recipe}`", *cells])
    for record in records.of(_COMMAND)[:1]:
        command = [f"{record.seconds[key]:.1f}" for key in ("first", "again")]
    return [
        Table(
            ["An episode", "Milliseconds", "Speed", "F1"],
            episodes,
            "`short`, with the same steps and draws, on the same cached vectors. The peer has "
            "float32 vectors, fused Adam, and the Siamese distance as matrix products.",
            range(1, 4),
        ),
        Table(
            ["One round over a million sentences", "Candidates", "Seconds", "Peak memory (GB)"],
            rounds,
            "The slowest of five rounds, and the whole process's memory. The rows are the sample's "
            "encoded sentences, repeated with noise, so a twelfth of them have the relation. "
            "`short` holds the encoder's vectors, and `tuned` only their narrower, whitened form.",
            range(1, 4),
        ),
        Table(
            ["Command", "First run (s)", "Later runs (s)"],
            [["`repro snowball --relation chairperson`", *command]],
            "The first run has empty caches, but the encoder is downloaded already.",
            range(1, 3),
        ),
    ]


TABLES = (ResultTable("snowball-speed", "Neural Snowball: speed", _ALL, _draw),)
