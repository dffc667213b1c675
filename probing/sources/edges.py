"""The edge format: a `text` of words between spaces, and `targets` on spans of those words."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from ...common.data.labels import trim_label
from ...common.data.table import Table, cell_text, listing
from ...common.errors import InputError
from ..tasks import Sentence, Span, Target, Words

COLUMNS = ("text", "targets")

_WORD = re.compile(r"[^ \t\r\n]+")  # a no-break space splits nothing, or the spans would shift
_EXAMPLE = '{"span1": [0, 1], "span2": [2, 3], "label": "ARG0"}'


def from_table(table: Table, *, labelled: bool = True) -> list[Sentence]:
    """Give a sentence for each row, also for one without targets."""
    targets = table.values("targets") if table.has("targets") else [None] * len(table)
    rows = zip(table.values("text"), targets, table.row_numbers, strict=True)
    unit = "line" if table.layout.suffix == ".jsonl" else "row"
    return [_sentence(*row, table.source, unit, labelled) for row in rows]


def from_records(
    records: Iterable[Mapping[str, Any]], name: str, *, labelled: bool = True
) -> list[Sentence]:
    """Do the same for Python's dictionaries; `name` stands for the file in messages."""
    sentences = []
    for row, record in enumerate(records, start=1):
        if not isinstance(record, Mapping) or "text" not in record:
            raise InputError(f"{name}, record {row}: it must be a dict with text and targets.")
        given = record["text"], record.get("targets")
        sentences.append(_sentence(*given, row, name, "record", labelled))
    return sentences


def _sentence(text: Any, targets: Any, row: int, file: str, unit: str, labelled: bool) -> Sentence:
    try:
        words = _words(text)
        found = tuple(_target(target, len(words), labelled) for target in _as_list(targets))
    except ValueError as error:
        raise InputError(f"{file}, {unit} {row}: {error}") from None
    return Sentence(words, found, PurePath(file).name, row)


def _words(text: Any) -> Words:
    if isinstance(text, list | tuple | dict):
        raise ValueError("the text must be one string. Join its words with spaces.")
    return tuple(_WORD.findall(unicodedata.normalize("NFC", cell_text(text))))


def _as_list(targets: Any) -> list[Any]:
    if isinstance(targets, str):  # a spreadsheet's cell
        try:
            targets = json.loads(targets) if targets.strip() else None
        except ValueError, RecursionError:
            raise ValueError(f"the targets are not valid JSON. Write [{_EXAMPLE}].") from None
    if not isinstance(targets, list | tuple | None):
        raise ValueError(f"the targets must be a list. Write [{_EXAMPLE}].")
    return list(targets or ())


def _target(target: Any, n_words: int, labelled: bool) -> Target:
    if not isinstance(target, Mapping) or target.get("span1") is None:
        raise ValueError(f"each target needs a span1. Write it like {_EXAMPLE}.")
    keys = [key for key in ("span1", "span2") if target.get(key) is not None]
    spans = tuple(_span(key, target[key], n_words) for key in keys)
    label = target.get("label")
    values = label if isinstance(label, list | tuple) else [label]
    labels = sorted({trim_label(value) for value in values})
    if labelled and ("" in labels or any(isinstance(value, list | dict) for value in values)):
        raise ValueError(
            f"the target at {list(spans[0])} has no usable label. Give it a text, or a list of "
            "texts that may be empty."
        )
    return Target(spans, tuple(filter(None, labels)))


def _span(key: str, value: Any, n_words: int) -> Span:
    match value:
        case [int(start), int(end)] if bool not in (type(start), type(end)):
            if not 0 <= start < end <= n_words:
                problem = "is empty or backwards" if end <= start else "is outside its sentence"
                raise ValueError(
                    f"{key} [{start}, {end}] {problem}; the sentence has {n_words} words. Count "
                    "words from 0, and leave the end out: the first word is [0, 1]."
                )
            return start, end
    raise ValueError(f"{key} is {listing([cell_text(value)])}. Write two whole numbers: [0, 1].")
