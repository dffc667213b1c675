"""Reading JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import limits
from .source import read_lines
from .table import Layout, Table, Wanted, name_key, no_rows

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def read_records(path: Path, suffix: str, wanted: Wanted, encoding: str | None) -> Table:
    """Read one object a line, or one document that holds the rows, whatever the extension."""
    text = "".join(read_lines(path, encoding, any_length=suffix == ".json"))
    numbered = list(_values(path, text))
    numbers = [number for number, _ in numbered]
    records = [value for _, value in numbered]
    if len(records) == 1 and (unpacked := _rows_in(records[0], wanted)) is not None:
        records, numbers = unpacked, list(range(1, len(unpacked) + 1))
    elif len(records) > 1:
        suffix = ".jsonl"
    if not records:
        raise no_rows(path)
    for number, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            example = json.dumps(dict.fromkeys(wanted.required, "..."))
            raise InputError(f"{path}, row {number}: each row must be an object, like {example}.")
    _check_nesting(path, records)

    header = _unify_keys(records)
    limits.check_size(path, n_rows=len(records), n_cells=len(records) * len(header))
    rows = [[record.get(name) for name in header] for record in records]
    return Table(str(path), header, rows, numbers, wanted.locate(str(path), header), Layout(suffix))


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value of the text, with the line on which it starts."""
    decoder = json.JSONDecoder(strict=False)  # allows a typed tab or line break inside a text
    line, start, end = 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            found = text[error.pos : error.pos + 20]
            origin = f", in the value that starts on line {line}" if error.lineno != line else ""
            raise InputError(
                f"{path}, line {error.lineno}: not valid JSON at {found!r}{origin} "
                f"({error.msg.removesuffix(' at')}). Correct it, or export the file again."
            ) from None
        except RecursionError:
            raise _too_deep(path) from None
        except ValueError:
            raise InputError(f"{path}, line {line}: a number is too long. Quote it.") from None
        yield line, value


def _rows_in(document: Any, wanted: Wanted) -> list[Any] | None:
    """The rows inside a file's only value, or None if that value is itself a row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if wanted.missing_from(document):  # {"data": [...]}
        lists = [v for v in document.values() if v and isinstance(v, list) and type(v[0]) is dict]
        return lists[0] if len(lists) == 1 else None
    columns = list(document.values())  # column by column, as pandas writes by default
    if columns and all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        return [{name: column[key] for name, column in document.items()} for key in columns[0]]
    if columns and all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return None


def _unify_keys(records: list[dict[str, Any]]) -> list[str]:
    """The column names. `Label` in some rows and `label` in others are made one column."""
    shapes = dict.fromkeys(map(tuple, records))
    header: list[str] = []
    first_spelling: dict[str, str] = {}
    renamed = {}
    for name in dict.fromkeys(name for shape in shapes for name in shape):
        first = first_spelling.setdefault(name_key(name), name)
        if first == name or any(first in shape and name in shape for shape in shapes):
            header.append(name)
        else:
            renamed[name] = first
    for name, first in renamed.items():
        for record in records:
            if name in record:
                record[first] = record.pop(name)
    return header


def _check_nesting(path: Path, level: list[Any]) -> None:
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is list or type(child) is dict
        ]
    if level:
        raise _too_deep(path)


def _too_deep(path: Path) -> InputError:
    return InputError(
        f"{path} is nested deeper than the limit of {limits.MAX_NESTING} levels. Flatten its rows."
    )
