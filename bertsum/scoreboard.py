"""A record's scores as rows of text, for the terminal, the report and the benchmarks."""

from collections.abc import Iterable, Mapping

from ..common.runs.record import Record
from .published import Row

MEASURES: Mapping[str, str] = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeLsum": "ROUGE-Lsum"}
HEADLINE = ("model", "extractor", "lead", "match_oracle", "oracle")
BLOCKING = ("blocking_3", "blocking_4", "blocking_0")

_NAMES = {
    "extractor": "Without MatchSum",
    "match_oracle": "Best candidate (match-oracle)",
    "oracle": "Oracle",
    "blocking_3": "Trigram blocking",
    "blocking_4": "4-gram blocking",
    "blocking_0": "No blocking",
}


def system_name(record: Record, key: str) -> str:
    own = {"model": record.model, "lead": f"LEAD-{record.details['chosen']['sentences']}"}
    return (_NAMES | own).get(key, key)


def cells(record: Record, key: str) -> list[str]:
    """Give a system's three scores in percent, each with its 95% interval."""
    scores = record.metrics if key == "model" else record.baselines[key]
    intervals = record.details["intervals"][key]
    return [
        "{:.2f} ({:.1f}–{:.1f})".format(*(100 * x for x in (scores[measure], *intervals[measure])))
        for measure in MEASURES
    ]


def gain(record: Record, key: str = "model") -> str:
    """Give a system's ROUGE-1 above LEAD's, with the paired 95% interval."""
    scores = record.metrics if key == "model" else record.baselines[key]
    mean = scores["rouge1"] - record.baselines["lead"]["rouge1"]
    low, high = record.details["gain_intervals"][key]["rouge1"]
    return f"{100 * mean:+.2f} ({100 * low:+.2f} to {100 * high:+.2f})"


def rows(record: Record, keys: Iterable[str] = HEADLINE) -> list[list[str]]:
    present = [key for key in keys if key in record.details["intervals"]]
    return [[system_name(record, key), *cells(record, key)] for key in present]


def cited_rows(published: Mapping[str, Row]) -> list[list[str]]:
    return [[f"{name}, cited", *(f"{x:.2f}" for x in row)] for name, row in published.items()]
