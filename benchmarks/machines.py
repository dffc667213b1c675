"""Saying what a table's records were made on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from .experiment import Experiment, Records


def machines(experiments: Sequence[Experiment], records: Records) -> list[str]:
    """Name the machine of every timing, and count the other runs that had a GPU."""
    timed: dict[str, set[str]] = defaultdict(set)
    others = []
    for experiment in experiments:
        for record in records.of(experiment):
            if experiment.is_timed:
                timed[_machine(record.environment)].add(experiment.name.rpartition("/")[2])
            else:
                others.append(record.environment.get("gpu"))
    lines = []
    for machine, names in sorted(timed.items()):
        which = f": {', '.join(sorted(names))}" if len(timed) > 1 else ""
        lines.append(f"Measured on {machine}{which}.")
    gpus = sorted(Counter(filter(None, others)).items())
    return lines + [f"Runs made on a GPU ({gpu}): {n} of {len(others)}." for gpu, n in gpus]


def _machine(place: Mapping[str, Any]) -> str:
    lacks = " without bf16" * (place.get("native_bf16") is False)
    return place.get("gpu") or f"{place['processor']}{lacks}, with {place['threads']} threads"
