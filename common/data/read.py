"""The one reader of users' tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..training.progress import note
from . import kinds
from .delimited import read_delimited
from .source import plain_name, read_lines
from .table import Columns, Layout, Table, Wanted, listing, name_key, no_rows
lazy from .arrow import load_hub_dataset, read_hub_split, read_parquet
lazy from .records import read_records
lazy from .workbook import read_workbook

SPLIT_NAMES: Mapping[str, str] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
    **dict.fromkeys(["unlabelled", "unlabeled", "unsupervised", "unsup"], "unlabelled"),
}


def is_hub_name(source: str | Path) -> bool:
    return str(source).startswith("hf:")


def read_table(
    path: str | Path,
    columns: Columns,
    *,
    optional: Columns = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a file, or all the splits of `hf:owner/name`, keeping every column.

    `columns` and `optional` are names to find in any letter case, or a mapping from the name to
    use afterwards to those to look for: `{"text": ("article", "text")}`.
    """
    wanted = Wanted.of(columns, optional)
    if is_hub_name(path):
        table = _read_whole_hub_dataset(str(path), wanted)
    else:
        try:
            table = _read_file(Path(path), wanted, encoding, sheet)
        except MemoryError:
            raise InputError(f"{path} does not fit in memory. Use a smaller part of it.") from None
    if not table.rows:
        raise no_rows(path)
    return table


def read_texts(
    path: str | Path,
    *,
    text_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read texts to predict for, as `column("text")`; a `.txt` file has one text a line."""
    if is_hub_name(path) or text_column or plain_name(Path(path)).suffix.lower() != ".txt":
        return read_table(path, {"text": text_column or "text"}, encoding=encoding, sheet=sheet)
    rows = [[line.rstrip("\r\n")] for line in read_lines(Path(path), encoding) if line]
    if not rows:
        raise no_rows(path)
    numbers = list(range(1, len(rows) + 1))
    return Table(str(path), ["text"], rows, numbers, {"text": 0}, Layout(".txt"))


def read_splits(
    source: str | Path,
    columns: Columns,
    *,
    optional: Columns = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> dict[str, Table]:
    """Read a folder of `train.*`, `validation.*` and `test.*`, or `hf:owner/name`, by split."""
    if is_hub_name(source):
        parts = load_hub_dataset(str(source))
        names = {SPLIT_NAMES[name]: name for name in parts if name in SPLIT_NAMES}
        if "train" not in names:
            raise InputError(
                f"{source} has no split named train, only {listing(list(parts))}. "
                "Save the splits that you want as train and test files in a folder."
            )
        wanted = Wanted.of(columns, optional)
        return {
            split: read_hub_split(f"{source}/{name}", parts[name], wanted)
            for split, name in names.items()
        }
    paths = split_files(Path(source))
    if "train" not in paths:
        raise InputError(f"{source} has no training file. Add one such as train.csv.")
    return {
        split: read_table(path, columns, optional=optional, encoding=encoding, sheet=sheet)
        for split, path in paths.items()
    }


def split_files(folder: Path) -> dict[str, Path]:
    """The tables in a folder that are named after a split, training first."""
    found: dict[str, Path] = {}
    for path in visible_entries(folder):
        split = SPLIT_NAMES.get(name_key(kinds.uncompressed(path).stem))
        is_table = kinds.format_of(path) in kinds.TABLES or path.suffix.lower() == ".zip"
        if split and is_table and path.is_file():
            if split in found:
                raise InputError(
                    f"{folder} has two {split} files, {found[split].name} and {path.name}. "
                    "Move one away."
                )
            found[split] = path
    return {split: found[split] for split in SPLIT_NAMES.values() if split in found}


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries in a fixed order, without what the operating system leaves there."""
    try:
        entries = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be read ({error.strerror}). Check the name and its "
            "permissions."
        ) from None
    return [path for path in entries if not path.name.startswith((".", "__MACOSX"))]


def files_under(folder: Path) -> Iterator[Path]:
    """The visible files of a folder and of its subfolders, in a fixed order."""
    for path in visible_entries(folder):
        if not path.is_dir():
            yield path
        elif not path.is_symlink():  # a link could lead in a circle
            yield from files_under(path)


def files_of_kind(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """The files under a folder that have one of these extensions. Any others are named."""
    found, others = [], []
    for path in files_under(folder):
        (found if kinds.format_of(path) in suffixes else others).append(path)
    if found and others:
        names = listing([path.name for path in others])
        note(f"In {folder}, these are not read, since they are of another kind: {names}.")
    return found


def _read_file(path: Path, wanted: Wanted, encoding: str | None, sheet: str | None) -> Table:
    suffix = plain_name(path).suffix.lower()
    if suffix in kinds.DELIMITED:
        return read_delimited(path, suffix, wanted, encoding)
    if suffix in kinds.JSON:
        return read_records(path, suffix, wanted, encoding)
    if suffix in kinds.WORKBOOK:
        return read_workbook(path, wanted, sheet)
    if suffix == ".parquet":
        return read_parquet(path, wanted)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a table, or a .txt file with a text a line.")
    raise InputError(
        f"{path} has no known extension. Save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx."
    )


def _read_whole_hub_dataset(source: str, wanted: Wanted) -> Table:
    parts = load_hub_dataset(source)
    anything = Wanted.of(())
    tables = {name: read_hub_split(source, part, anything) for name, part in parts.items()}
    first = next(iter(tables.values()))
    header, rows = first.header, [row for table in tables.values() for row in table.rows]
    if "split" not in map(name_key, header):
        header = [*header, "split"]
        rows = [[*row, name] for name, table in tables.items() for row in table.rows]
    return replace(
        first,
        header=header,
        rows=rows,
        row_numbers=list(range(1, len(rows) + 1)),
        positions=wanted.locate(source, header),
    )
