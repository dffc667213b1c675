"""Users' tables of sentences and names."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from ...common.data.labels import trim_label
from ...common.data.read import is_hub_name, read_splits, read_table
from ...common.data.table import Table, is_blank, listing, name_key
from ...common.errors import InputError
from ..instances import Instance
from .formats import read_special
from .labelled import Labelled
from .rows import make_instance

REJECT_COLUMN = "reject"
REJECTED = "rejected.csv"

_OPTIONAL = {
    "head": ("head", "h"),
    "tail": ("tail", "t"),
    "relation": ("relation", "label"),
    "reject": REJECT_COLUMN,
}
_NOT_MARKED = ("", "0", "false", "no", "n")


@dataclass(frozen=True)
class Reader:
    """Reads with the options that the user gave for tables."""

    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def table(self, path: str | Path) -> Table:
        """Read a table that has sentences, and perhaps names."""
        return read_table(
            path, self._columns, optional=_OPTIONAL, encoding=self.encoding, sheet=self.sheet
        )

    def special(self, path: str | Path) -> Labelled | None:
        return None if is_hub_name(path) else read_special(Path(path), self.encoding)

    def labelled(self, path: str | Path) -> Labelled:
        """Read sentences with their names, in any format."""
        special = self.special(path)
        return from_table(self.table(path)) if special is None else special

    def queries(self, path: str) -> Table:
        """Read rows to predict for. A .txt file must be a table too, since it needs the names."""
        required = self._columns | {name: _OPTIONAL[name] for name in ("head", "tail")}
        return read_table(path, required, encoding=self.encoding, sheet=self.sheet)

    def hub_splits(self, name: str) -> dict[str, Labelled]:
        tables = read_splits(name, self._columns, optional=_OPTIONAL)
        return {split: from_table(table) for split, table in tables.items()}

    def rejected(self, path: str | Path) -> Labelled:
        """Read the rows that have a mark in the column `reject`; without that column, all rows.

        A run's table brings along what had been rejected before that run.
        """
        table = Reader(None, self.encoding).table(path)
        rows = from_table(table)
        if not table.has("reject"):
            return rows
        marks = enumerate(table.column("reject"))
        if marked := [row for row, mark in marks if name_key(mark) not in _NOT_MARKED]:
            earlier = Path(path).with_name(REJECTED)
            is_inherited = earlier.is_file() and not earlier.samefile(path)
            return rows.take(marked) + (Reader().labelled(earlier) if is_inherited else Labelled())
        raise InputError(
            f"{path} rejects nothing: its column {REJECT_COLUMN!r} is blank. Put an x there in "
            "each row that is wrong."
        )

    @property
    def _columns(self) -> dict[str, tuple[str, ...]]:
        usual = ("text", "tokens", "token", "sentence")
        return {"text": (self.text_column,) if self.text_column else usual}


def has_names(table: Table) -> bool:
    return table.has("head") or table.has("tail")


def from_table(table: Table) -> Labelled:
    relations = table.column("relation") if table.has("relation") else [""] * len(table)
    trimmed = {relation: trim_label(relation) for relation in set(relations)}
    found, file = Labelled(), PurePath(table.source).name
    for instance, relation, number in zip(
        instances_of(table), relations, table.row_numbers, strict=True
    ):
        assert instance is not None
        found.append(instance, trimmed[relation], (file, number))
    return found


def instances_of(table: Table, *, allow_blank: bool = False) -> Iterator[Instance | None]:
    """Yield each row's instance. With `allow_blank`, a row with no sentence gives None."""
    if missing := [name for name in ("head", "tail") if not table.has(name)]:
        raise InputError(
            f"{table.source} has no column {' and no column '.join(map(repr, missing))}; it has "
            f"{listing(table.header, 20)}. Each row needs a text, and the head and tail in it."
        )
    sentences, heads, tails = (_cells(table, name) for name in ("text", "head", "tail"))
    for index, (sentence, head, tail) in enumerate(zip(sentences, heads, tails, strict=True)):
        if allow_blank and (sentence == [] or is_blank([sentence])):
            yield None
            continue
        try:
            yield make_instance(sentence, head, tail)
        except InputError as error:
            raise table.error(index, str(error)) from None


def _cells(table: Table, name: str) -> list[object]:
    """Fill a column's gaps from its other name, since a file may mix the two forms of a row."""
    cells = table.values(name)
    other = {"text": "tokens", "head": "h", "tail": "t"}[name]
    if other in table.header and None in cells:
        pairs = zip(cells, table.values(other), strict=True)
        return [second if first is None else first for first, second in pairs]
    return cells
