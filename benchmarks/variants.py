"""`--set`: a changed model beside the unchanged one, paired by seed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from statistics import fmean, stdev
from typing import Any

import click
lazy from scipy.stats import t as student

from ..common.config import Config
from ..common.errors import InputError
from ..common.runs.report import Block, Table
from .cells import NOT_RUN, spread
from .experiment import Experiment, Records, ResultTable
from .provenance import digest


def variant_table(experiments: Sequence[Experiment], assignments: Sequence[str]) -> ResultTable:
    pairs = []
    for each in experiments:
        if each.config:
            changes = dict(_parse(each.config, text) for text in assignments)
            name, settings = f"{each.name}-set-{digest(changes)[:8]}", {**each.settings, **changes}
            smoke = each.smoke and {**each.smoke, **changes}
            pairs.append((each, replace(each, name=name, settings=settings, smoke=smoke)))
    if not pairs:
        raise InputError("These tables have no model that --set can change. Name a paper.")
    name = f"variant-{digest([pair[1].name for pair in pairs])[:8]}"
    both = [each for pair in pairs for each in pair]
    return ResultTable(name, f"With {', '.join(assignments)}", both, partial(_draw, pairs))


def _parse(config: type[Config], assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    kinds = {item.name: item.metadata["kind"] for item in fields(config)}
    key = key.lstrip("-").replace("-", "_")
    key += "_" * (f"{key}_" in kinds)  # lambda
    if not equals or key == "seed":
        raise InputError(f"--set takes KEY=VALUE, and not the seed; got {assignment!r}.")
    config.check_names({key: text})
    try:
        value = click.types.convert_type(kinds[key]).convert(text, None, None)
    except click.BadParameter as error:
        raise InputError(f"--set {key}: {error.message}") from None
    config(**{key: value})  # refuses a value out of range before anything runs
    return key, value


def difference(before: Sequence[float], after: Sequence[float]) -> tuple[float, float | None]:
    """Give the mean of the paired differences, and half of its 95% interval."""
    gains = [new - old for old, new in zip(before, after, strict=True)]
    if len(gains) < 2:
        return gains[0], None
    error = stdev(gains) / math.sqrt(len(gains))
    return fmean(gains), float(student.ppf(0.975, len(gains) - 1)) * error


def _draw(pairs: Sequence[tuple[Experiment, Experiment]], records: Records) -> list[Block]:
    rows = []
    for pair in pairs:
        old, new = ({r.seed: dict(_scores(r.metrics)) for r in records.of(each)} for each in pair)
        if not (seeds := sorted(old.keys() & new.keys())):
            rows.append([pair[0].name, None, NOT_RUN, NOT_RUN, None, None])
            continue
        both = [scores[seed] for scores in (old, new) for seed in seeds]
        for key in (key for key in both[0] if all(key in scores for scores in both)):
            scale = 100 if all(0 <= scores[key] <= 1 for scores in both) else 1
            before, after = ([scale * scores[s][key] for s in seeds] for scores in (old, new))
            gain, half = difference(before, after)
            interval = None if half is None else f"{gain - half:+.2f} to {gain + half:+.2f}"
            rows.append(
                [pair[0].name, key, spread(before), spread(after), f"{gain:+.2f}", interval]
            )
    header = ["Experiment", "Score", "Unchanged", "Changed", "Difference", "95% interval"]
    caption = (
        "Fractions are in percent. The interval is Student's, over the differences of runs with "
        "the same seed. These are test scores: choose settings on validation data."
    )
    return [Table(header, rows, caption, range(2, 6))]


def _scores(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in metrics.items():
        if isinstance(value, Mapping):
            yield from _scores(value, f"{prefix}{key} ")
        elif isinstance(value, float):
            yield prefix + key, value
