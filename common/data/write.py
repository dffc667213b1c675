"""Writing a table back with added columns. Users' text stays text, never a formula."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import xlsxwriter

from ..errors import InputError
from ..files import replacing, write_json_lines
from . import kinds
from .formulas import defused
from .table import Layout, Row, Table, cell_text, name_key

_OUTPUT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_LENGTH = 32_767
_EXCEL_DIGITS = 15
_EXCEL_DATE_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def check_output(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    path = Path(path)
    target = path.resolve()  # where the writing would really go
    if target.exists() and any(Path(other).exists() and target.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Choose another output.")
    if path.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise InputError(
            f"Cannot tell what to write to {path}. End its name with one of "
            f"{', '.join(_OUTPUT_SUFFIXES)}."
        )
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder, a pipe or a device. Name an ordinary file.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is no writable folder. Choose another.")


def write_table(path: str | Path, table: Table, added: Mapping[str, Sequence[object]]) -> None:
    """Write the table, and `added` as further columns, in the format that the extension names.

    An added name that the table has already gets a number: `label_2`.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    header = list(table.header)
    for name in added:
        header.append(_unused(name, header))
    columns = [[_plain(value) for value in values] for values in added.values()]
    rows = [[*row, *values] for row, *values in zip(table.rows, *columns, strict=True)]
    try:
        with replacing(path) as temporary:
            if suffix in kinds.DELIMITED:
                own_format = suffix == table.layout.suffix
                usual = "," if suffix == ".csv" else "\t"
                _write_csv(temporary, header, rows, table.layout.delimiter if own_format else usual)
            elif suffix in kinds.JSON:
                _write_json(temporary, _distinct(header), rows, one_document=suffix == ".json")
            elif suffix == ".xlsx":
                temporary.write_bytes(_workbook(path, header, rows, table.layout))
            elif suffix == ".parquet":
                _write_parquet(temporary, _distinct(header), rows, table.layout)
            else:
                check_output(path, ())
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror or error}). Close it in other programs, free "
            "some space, or choose another place."
        ) from None


def _unused(name: str, header: Sequence[str]) -> str:
    taken = set(map(name_key, header))
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(header) + 2))]
    return next(candidate for candidate in candidates if name_key(candidate) not in taken)


def _distinct(header: Sequence[str]) -> list[str]:
    """Names for a format in which a repeated one would lose a column."""
    names: list[str] = []
    for name in header:
        names.append(_unused(name, [*header, *names]) if name in names else name)
    return names


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's scalars and arrays


def _write_csv(path: Path, header: Row, rows: list[Row], delimiter: str) -> None:
    # Excel takes a file without a byte-order mark for a legacy encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerows(map(defused, map(cell_text, row)) for row in [header, *rows])


def _write_json(path: Path, header: list[str], rows: list[Row], *, one_document: bool) -> None:
    def record(row: Row) -> dict[str, object]:
        values = (None if type(value) is float and math.isnan(value) else value for value in row)
        return dict(zip(header, values, strict=True))

    write_json_lines(path, map(record, rows), default=cell_text, as_array=one_document)


def _workbook(path: Path, header: Row, rows: list[Row], layout: Layout) -> bytes:
    cure = "Write .csv or .jsonl instead."
    if len(rows) >= _EXCEL_ROWS or len(header) > _EXCEL_COLUMNS:
        raise InputError(f"{path}: {len(rows):,} rows by {len(header):,} do not fit Excel. {cure}")
    content = io.BytesIO()
    workbook = xlsxwriter.Workbook(content, {"in_memory": True, "remove_timezone": True})
    sheet = workbook.add_worksheet(layout.sheet and layout.sheet[:31])
    sheet.freeze_panes(1, 0)
    formats = {
        kind: workbook.add_format({"num_format": pattern})
        for kind, pattern in _EXCEL_DATE_FORMATS.items()
    }
    for number, row in enumerate([header, *rows]):
        for position, value in enumerate(row):
            if isinstance(value, bool):
                sheet.write_boolean(number, position, value)
            elif _is_excel_number(value):
                sheet.write_number(number, position, value)
            elif type(value) in formats:
                sheet.write_datetime(number, position, value, formats[type(value)])
            elif len(text := cell_text(value)) > _EXCEL_CELL_LENGTH:
                raise InputError(
                    f"{path}, row {number + 1}: an Excel cell holds {_EXCEL_CELL_LENGTH:,} "
                    f"characters, and this text has {len(text):,}. {cure}"
                )
            elif text.startswith("<r>") and text.endswith("</r>"):
                # Written whole, XlsxWriter would take it for its own markup.
                sheet.write_rich_string(number, position, text[0], text[1], text[2:])
            elif text:
                sheet.write_string(number, position, text)
    workbook.close()
    return content.getvalue()


def _is_excel_number(value: object) -> bool:
    if isinstance(value, int):
        return abs(value) < 10**_EXCEL_DIGITS  # a longer id would be rounded
    return isinstance(value, float) and math.isfinite(value)


def _write_parquet(path: Path, header: list[str], rows: list[Row], layout: Layout) -> None:
    types = {field.name: field.type for field in layout.schema or ()}

    def column(position: int) -> Any:
        values = [row[position] for row in rows]
        try:
            return pa.array(values, types.get(header[position]))
        except pa.ArrowException, OverflowError, UnicodeError:  # values of several types
            return pa.array([None if value is None else cell_text(value) for value in values])

    pq.write_table(pa.table([column(i) for i in range(len(header))], names=header), path)
