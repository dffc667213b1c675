"""Writing records' figures into a table's cells."""

import re
from collections.abc import Sequence
from statistics import fmean, stdev

from ..common.runs.record import Record

NOT_RUN = "not run"
LEGEND = "Test accuracy in percent: mean ± standard deviation over seeds (number of runs)."

_SPREAD = re.compile(r"([-+]?\d+\.\d+)(?: ± (\d+\.\d+))? \((\d+)\)")


def accuracy(record: Record, baseline: str | None = None) -> float | None:
    """Give the accuracy in percent: the model's, or that of a baseline if it was run."""
    scores = record.baselines.get(baseline) if baseline else record.metrics
    return 100 * scores["accuracy"] if scores else None


def accuracies(records: Sequence[Record], baseline: str | None = None) -> list[float]:
    return [value for each in records if (value := accuracy(each, baseline)) is not None]


def spread(values: Sequence[float]) -> str:
    """Write the mean ± the standard deviation, with the number of runs."""
    if len(values) < 2:
        return f"{values[0]:.2f} (1)" if values else NOT_RUN
    return f"{fmean(values):.2f} ± {stdev(values):.2f} ({len(values)})"


def read_spread(cell: object) -> tuple[float, float | None, int] | None:
    """Give the mean, deviation and number of runs of a cell that has them."""
    if not (found := _SPREAD.fullmatch(str(cell))):
        return None
    return float(found[1]), float(found[2]) if found[2] else None, int(found[3])
