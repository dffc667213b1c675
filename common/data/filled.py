"""Giving users their tables back, with predictions where labels were blank."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .examples import GUESSED_COLUMN, Blank
from .kinds import uncompressed
from .labels import trim_label
from .table import Table
from .write import write_table

type Guess = tuple[str, float]  # a label, and its probability


def write_filled_tables(folder: Path, answers: Iterable[tuple[Blank, Guess]]) -> list[Path]:
    """Write each table that has an answer as `<name>.filled.<extension>`."""
    by_table: dict[int, tuple[Table, dict[int, Guess]]] = {}
    for (table, position), guess in answers:
        by_table.setdefault(id(table), (table, {}))[1][position] = guess
    paths: list[Path] = []
    for table, guesses in by_table.values():
        path = folder / f"{uncompressed(Path(table.source)).stem}.filled{table.layout.suffix}"
        if path.name.casefold() in [other.name.casefold() for other in paths]:
            path = path.with_stem(f"{path.stem}-{len(paths) + 1}")
        _write(path, table, guesses)
        paths.append(path)
    return paths


def _write(path: Path, table: Table, guesses: dict[int, Guess]) -> None:
    positions, predicted = range(len(table)), {p: str(label) for p, (label, _) in guesses.items()}
    flags = {
        GUESSED_COLUMN: [p in guesses for p in positions],
        "label_probability": [round(guesses[p][1], 4) if p in guesses else None for p in positions],
    }
    if not table.has("label"):
        write_table(path, table, {"label": [predicted.get(p) for p in positions]} | flags)
        return
    # Where the user's label is the number 1, a predicted "1" is that number too.
    own_cells = {trim_label(v): v for v in set(table.values("label")) if not isinstance(v, str)}
    rows = [list(row) for row in table.rows]
    for position, label in predicted.items():
        rows[position][table.positions["label"]] = own_cells.get(label, label)
    write_table(path, replace(table, rows=rows), flags)
