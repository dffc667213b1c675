"""Reading CSV and TSV."""

import csv
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import InputError
from . import limits
from .formulas import MAYBE_DEFUSED, restored
from .source import read_lines
from .table import Layout, Row, Table, Wanted, is_blank, table_from_grid

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # a code point that Unicode keeps out of text


def read_delimited(path: Path, suffix: str, wanted: Wanted, encoding: str | None) -> Table:
    """Read with the delimiter under which the wanted column names appear."""
    lines = read_lines(path, encoding)
    if lines and lines[0].startswith("```") and lines[-1].strip() == "```":
        lines.pop()  # pasted with its code fence; the first line passes as a title
    if sum(map(len, lines)) > limits.MAX_CELLS:  # parsing would cost eight bytes a delimiter
        for delimiter in _DELIMITERS:
            limits.check_size(path, n_cells=sum(line.count(delimiter) for line in lines))
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_LENGTH))

    tops = {delimiter: _top_rows(lines, delimiter) for delimiter in _DELIMITERS}
    found = [
        (index, delimiter)
        for delimiter, top in tops.items()
        if (index := wanted.find_header(top)) is not None
    ]
    if not found:
        raise wanted.not_found(str(path), _likely_rows(lines, tops))
    header_index, delimiter = min(found, key=lambda pair: (pair[0], -len(tops[pair[1]][pair[0]])))

    width = len(tops[delimiter][header_index])
    if width == 1:  # whatever looks like a delimiter belongs to the text
        delimiter = "," if suffix == ".csv" else "\t"
    grid = _parse(path, lines, delimiter, header_index, width)
    for row in grid if any(map(MAYBE_DEFUSED.search, lines)) else ():
        row[:] = map(restored, row)
    return table_from_grid(str(path), grid, header_index, wanted, Layout(suffix, delimiter))


def _top_rows(lines: list[str], delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # under a wrong delimiter, a quote may never close
        for row in islice(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True), limits.MAX_HEADER_ROW
        ):
            rows.append(row)
    return rows


def _likely_rows(lines: list[str], tops: dict[str, list[Row]]) -> list[Row]:
    """For a message, the first rows under the delimiter that cuts most of them alike."""

    def regular_share(top: list[Row]) -> float:
        widths = Counter(len(row) for row in top if len(row) > 1)
        return max(widths.values(), default=0) / max(1, sum(map(bool, top)))

    top = max(tops.values(), key=regular_share)
    return top[:10] if regular_share(top) > 0.7 else _top_rows(lines, _NO_DELIMITER)[:10]


def _parse(
    path: Path, lines: list[str], delimiter: str, header_index: int, width: int
) -> list[Row]:
    """Spreadsheets quote the fields of a TSV file. Most other programs do not."""
    separator = delimiter if width > 1 else _NO_DELIMITER
    if delimiter != "\t":
        return _parse_quoted(path, lines, separator, header_index)
    unquoted = [line.rstrip("\r\n").split(separator) for line in lines]
    try:
        quoted = _parse_quoted(path, lines, separator, header_index)
    except InputError:
        if unquoted[header_index][0].startswith('"'):
            raise
        return unquoted
    # A stray quote can pair with a later one and swallow the lines between them.
    swallowed = (
        width > 1
        and len(quoted) < len(unquoted)
        and all(len(row) == width or is_blank(row) for row in unquoted[header_index:])
    )
    return unquoted if swallowed else quoted


def _parse_quoted(path: Path, lines: list[str], delimiter: str, header_index: int) -> list[Row]:
    remaining = iter(lines)
    rows: list[Row] = []
    try:
        rows.extend(islice(csv.reader(remaining, delimiter=delimiter), header_index + 1))
        spaced = any(name.startswith(" ") for name in rows[-1][1:])
        if spaced:
            rows[-1] = _top_rows(lines, delimiter)[header_index]
        for row in csv.reader(remaining, delimiter=delimiter, skipinitialspace=spaced, strict=True):
            rows.append(row)
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.field_too_long(path, len(rows) + 1) from None
        raise InputError(
            f"{path}, row {len(rows) + 1}: a value opens with a quotation mark but does not end "
            'with one. Put the whole value in quotes, and write each quote inside it as "".'
        ) from None
    return rows
