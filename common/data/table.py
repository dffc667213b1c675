"""A table of any format, and how its columns are found."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Any, Self

from ..errors import InputError
from . import limits

# Column names; or, for each name that the caller will use, the name or names to look for.
type Columns = Sequence[str] | Mapping[str, str | Sequence[str]]
type Row = list[Any]

_CHOSEN = "text", "label", "summary"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Layout:
    """What it takes to write a table back in the form that it came in."""

    suffix: str
    delimiter: str = ","
    sheet: str | None = None
    schema: Any = None  # Parquet's column types


@dataclass(frozen=True)
class Table:
    """Every column of a file, with the cells as the format gives them."""

    source: str  # for messages
    header: list[str]
    rows: list[Row]  # each as long as the header
    row_numbers: list[int]  # as a spreadsheet or an editor shows them
    positions: Mapping[str, int]  # of the columns that were asked for and found
    layout: Layout

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, name: str) -> bool:
        """Whether an optional column was found."""
        return name in self.positions

    def values(self, name: str) -> list[Any]:
        """The cells of a column as they are: numbers, lists and objects too."""
        position = self.positions[name] if self.has(name) else self.header.index(name)
        return [row[position] for row in self.rows]

    def column(self, name: str) -> list[str]:
        """The cells of a column as NFC text with ordinary spaces; a blank cell is ""."""
        texts = []
        for index, value in enumerate(self.values(name)):
            if type(value) is not str and isinstance(value, list | dict | bytes):
                raise self.error(
                    index,
                    f"the {name} is a {type(value).__name__}, not one text or number. "
                    "Use a column with one value a row.",
                )
            if len(text := cell_text(value)) > limits.MAX_FIELD_LENGTH:
                raise limits.field_too_long(self.source, self.row_numbers[index])
            texts.append(tidy(text))
        return texts

    def error(self, index: int, message: str) -> InputError:
        """An error about `rows[index]` that names the file and the row."""
        return InputError(f"{self.source}, row {self.row_numbers[index]}: {message}")


@dataclass(frozen=True)
class Wanted:
    """The columns to look for, each under one or more names."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]
    has_options: bool  # whether options choose the columns, as they do for a mapping of names

    @classmethod
    def of(cls, required: Columns, optional: Columns = ()) -> Self:
        def spell_out(columns: Columns) -> dict[str, Sequence[str]]:
            if not isinstance(columns, Mapping):
                return {name: [name] for name in columns}
            return {key: [name] if isinstance(name, str) else name for key, name in columns.items()}

        return cls(spell_out(required), spell_out(optional), isinstance(required, Mapping))

    def missing_from(self, header: Iterable[Any]) -> list[str]:
        present = {name_key(cell) for cell in header}
        return [
            key
            for key, names in self.required.items()
            if present.isdisjoint(name_key(name) for name in names)
        ]

    def find_header(self, rows: Iterable[Row]) -> int | None:
        """The first row that names every required column; a title may stand above it."""
        for index, row in enumerate(islice(rows, limits.MAX_HEADER_ROW)):
            if not is_blank(row) and not self.missing_from(row):
                return index
        return None

    def locate(self, source: str, header: Sequence[str]) -> dict[str, int]:
        """The position of each wanted column that the header has."""
        if self.missing_from(header):
            raise self.not_found(source, [list(header)])
        keys = [name_key(name) for name in header]
        positions = {}
        for key, names in {**self.required, **self.optional}.items():
            for name in names:
                found = [i for i, cell in enumerate(header) if cell == name]
                found = found or [i for i, cell in enumerate(keys) if cell == name_key(name)]
                if len(found) > 1:
                    raise InputError(
                        f"{source} has {len(found)} columns named {name!r}. Rename all but one."
                    )
                if found:
                    positions[key] = found[0]
                    break
        return positions

    def not_found(self, source: str, rows: Iterable[Row]) -> InputError:
        """The error for a file in which none of `rows` names every required column."""
        candidates = [[cell_text(cell) for cell in row if not is_blank([cell])] for row in rows]
        if not any(candidates):
            return no_rows(source)
        # The likeliest header has most of the names; failing that, it is the first with two cells.
        header = max(candidates, key=lambda row: (-len(self.missing_from(row)), min(len(row), 2)))
        missing = self.missing_from(header)
        names = " and no column ".join(" or ".join(map(repr, self.required[k])) for k in missing)
        options = [f"--{key}-column" for key in missing if key in _CHOSEN and self.has_options]
        choose = f"Choose with {' and '.join(options)}, or put" if options else "Put"
        return InputError(
            f"{source} has no column {names}; it has {listing(header, 20)}. "
            f"{choose} the expected names in the header."
        )


def table_from_grid(
    source: str,
    grid: list[Row],
    header_index: int,
    wanted: Wanted,
    layout: Layout,
) -> Table:
    """Make a table from a sheet's rows, without the title and the empty rows."""
    header = [cell_text(cell) for cell in grid[header_index]]
    limits.check_size(source, n_rows=len(grid), n_cells=len(grid) * len(header))
    # Files that were joined end to end repeat their header.
    repeated_header = grid[header_index] if len(header) > 1 else None
    indices = [
        index
        for index in range(header_index + 1, len(grid))
        if not is_blank(grid[index]) and grid[index] != repeated_header
    ]
    if len(header) == 1:  # here an empty row cannot be told from an empty text, so it is kept
        quoted = [i for i in range(header_index + 1, len(grid)) if grid[i] == [""]]
        indices = list(range(header_index + 1, max(indices + quoted, default=0) + 1))

    rows = [grid[index] for index in indices]
    while not header[-1].strip() and all(is_blank(row[len(header) - 1 :][:1]) for row in rows):
        header.pop()
    width = len(header)
    for index, row in zip(indices, rows, strict=True):
        if len(row) == width:
            continue
        if not is_blank(row[width:]):
            raise InputError(
                f"{source}, row {index + 1}: there are {len(row)} values, but {width} column "
                f"names. Put double quotes around a text that contains {layout.delimiter!r}."
            )
        row[width:] = []
        row.extend([""] * (width - len(row)))
    numbers = [index + 1 for index in indices]
    return Table(source, header, rows, numbers, wanted.locate(source, header), layout)


def cell_text(value: Any) -> str:
    """A cell as its author would type it: a spreadsheet's 1.0 is "1", and a blank is ""."""
    match value:
        case str():
            # JSON can hold half an emoji, which nothing could print or save later.
            return value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)
        case None:
            return ""
        case bool() | list() | dict():
            return cell_text(json.dumps(value, ensure_ascii=False, default=str))
        case float() if math.isnan(value):  # how pandas writes a blank
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return str(value.date())
        case _:
            return str(value)


def tidy(text: str) -> str:
    """Undo two differences that nobody can see: decomposed letters and no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def is_blank(row: Iterable[Any]) -> bool:
    for cell in row:  # noqa: SIM110 (runs for every row, and all() is several times slower)
        if cell is not None and (type(cell) is not str or cell.strip()):
            return False
    return True


def name_key(name: Any) -> str:
    """What is left of a name without its letter case, spacing and Unicode form."""
    text = unicodedata.normalize("NFKC", cell_text(name))
    return " ".join(text.replace("\ufeff", "").replace("\u200b", "").casefold().split())


def listing(values: Sequence[str], at_most: int = 5) -> str:
    """Users' values for a message: few, short, and with control characters spelled out."""
    shown = [repr(value if len(value) <= 40 else value[:39] + "…") for value in values[:at_most]]
    rest = f" and {len(values) - at_most:,} more" if len(values) > at_most else ""
    return ", ".join(shown) + rest


def no_rows(source: object) -> InputError:
    return InputError(f"{source} is empty: it has no rows of data. Check that it was saved whole.")
