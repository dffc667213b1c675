"""The data of a summarisation run: read, split and sampled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from ..common.data.choosing import SPLITS, TEST_SHARE, Kind, check_limit, identify
from ..common.data.download import data_home, fetch
from ..common.data.read import SPLIT_NAMES, is_hub_name, read_splits, read_table
from ..common.data.sentences import ends_sentence
from ..common.data.splits import stratified_holdout
from ..common.data.table import Table, cell_text, listing, name_key
from ..common.errors import InputError
from .datasets import BENCHMARKS
from .document import Document, Pair, as_document, as_references

TEXT_COLUMNS = ("article", "text", "document", "source")
SUMMARY_COLUMNS = ("highlights", "summary", "target")
SAMPLES: Mapping[str, str] = {"sample": "en.jsonl", "sample-ko": "ko.jsonl"}


@dataclass(frozen=True)
class Example(Pair):
    file: str
    row: int


@dataclass(frozen=True)
class Corpus:
    """`splits` has each of `SPLITS`. Training rows that cannot be used are still among them."""

    name: str
    kind: Kind
    splits: Mapping[str, Sequence[Example]] = field(repr=False)
    held_out: bool = False
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = ()


class _Row(NamedTuple):
    """Cells that are not split into sentences yet, since `limit` may leave most of them out."""

    text: Any
    summary: Any
    source: str
    number: int

    @property
    def is_usable(self) -> bool:
        return _is_filled(self.text) and _is_filled(self.summary)


def load_corpus(
    dataset: str | Path | None,
    *,
    test: str | Path | None = None,
    text_column: str | None = None,
    summary_column: str | None = None,
    lines: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    limit: int | None = None,
) -> Corpus:
    """Load a sample, a named dataset, a file, a folder or `hf:owner/name`.

    `lines` says whether each line is a sentence; by default, the training texts tell.
    """
    check_limit(limit)
    name, kind = identify("sample" if dataset is None else str(dataset), SAMPLES, BENCHMARKS)
    source, notes = str(dataset) if kind == "user" else _source_of(name, kind), []
    columns = {"text": text_column or TEXT_COLUMNS, "summary": summary_column or SUMMARY_COLUMNS}
    reading: dict[str, Any] = {"encoding": encoding, "sheet": sheet}
    if is_hub_name(source) or Path(source).is_dir():
        tables = read_splits(source, columns, **reading)
    else:
        tables = {"train": read_table(source, columns, optional=["split"], **reading)}
    rows: dict[str, list[_Row]] = {split: [] for split in SPLITS}
    for split, table in tables.items():
        for own_split, row in _rows(table, split):
            rows[own_split].append(row)
    inputs = [Path(table.source) for table in tables.values() if not is_hub_name(table.source)]
    if test is not None:
        if rows["test"]:
            notes.append(f"--test replaces the test texts of {name} ({len(rows['test']):,}).")
        rows["test"] = [row for _, row in _rows(read_table(test, columns, **reading), "test")]
        inputs.append(Path(test))
        kind = "user" if kind == "named" else kind  # the published scores are for another test set

    _check_usable(rows["train"], source, "train on")
    if held_out := not rows["test"]:
        _hold_out(rows, source, seed)
    _check_usable(rows["test"], test or source, "score on")
    if lines is None:
        lines = kind == "user" and _has_a_sentence_a_line(rows["train"])
    notes += ["Each line of a text is taken as a sentence; --no-lines splits them anew."] * lines
    # Summaries that are all on one line are prose, and ROUGE-Lsum needs their sentences.
    summary_lines = lines and any("\n" in str(row.summary).strip() for row in rows["train"])
    rows = {split: _sample(rows[split], limit, [seed, n]) for n, split in enumerate(SPLITS)}
    seen = {str(row.text) for row in rows["train"]}
    if n_seen := sum(str(row.text) in seen for row in rows["test"] if row.is_usable):
        notes.append(f"Test texts that are also training texts: {n_seen:,}.")
    splits = {
        split: [_example(row, lines, summary_lines) for row in own] for split, own in rows.items()
    }
    return Corpus(name, kind, splits, held_out, notes, inputs)


def cells(table: Table, name: str) -> list[Any]:
    """Give a column's texts untouched, so that offsets count in them. A list stays a list."""
    return [v if isinstance(v, list | dict | bytes) else cell_text(v) for v in table.values(name)]


def _source_of(name: str, kind: Kind) -> str:
    """Give the place of a sample or a named dataset."""
    if kind == "sample":
        return str(resources.files(__package__) / "sample" / SAMPLES[name])
    source, local = BENCHMARKS[name].source, data_home() / name
    if isinstance(source, str):
        return str(local) if local.is_dir() else source
    return str(fetch(source))


def _rows(table: Table, split: str) -> Iterator[tuple[str, _Row]]:
    if table.positions["text"] == table.positions["summary"]:
        raise InputError(
            f"One column of {table.source} cannot be both the text and the summary. "
            "Choose two with --text-column and --summary-column."
        )
    named = table.column("split") if table.has("split") else []
    is_split = any(map(str.strip, named))
    content = zip(cells(table, "text"), cells(table, "summary"), table.row_numbers, strict=True)
    for index, (text, summary, number) in enumerate(content):
        row, own = _Row(text, summary, table.source, number), split
        if is_split:
            own = SPLIT_NAMES.get(name_key(named[index]))
            if own is None and (named[index].strip() or row.is_usable):
                problem = f"unknown split {listing([named[index]])}"
                raise table.error(index, f"{problem}. Write train, validation or test.")
        yield own or "train", row


def _is_filled(cell: Any) -> bool:
    return (
        any(map(_is_filled, cell)) if isinstance(cell, list) else bool(cell and str(cell).strip())
    )


def _check_usable(rows: Sequence[_Row], source: object, purpose: str) -> None:
    if not any(row.is_usable for row in rows):
        raise InputError(
            f"{source} has no row with both a text and a summary to {purpose}. Fill some in, or "
            "choose other columns with --text-column and --summary-column."
        )


def _hold_out(rows: dict[str, list[_Row]], source: str, seed: int) -> None:
    usable = [row for row in rows["train"] if row.is_usable]
    held = stratified_holdout(
        [str(row.text) for row in usable], [0] * len(usable), TEST_SHARE, seed
    )
    if not held.any():
        raise InputError(
            f"{source} has too few different texts to hold any out for a score. Add pairs, give "
            "a test file with --test, or use `repro summarize`, which needs no training."
        )
    rows["test"] = [row for row, is_held in zip(usable, held, strict=True) if is_held]
    numbers = {row.number for row in rows["test"]}
    rows["train"] = [row for row in rows["train"] if row.number not in numbers]


def _has_a_sentence_a_line(rows: Sequence[_Row]) -> bool:
    """Whether the lines nearly all end a sentence and hold one, as in prepared corpora."""
    texts = [row.text for row in rows[:: len(rows) // 50 + 1] if isinstance(row.text, str)]
    lines = [line.strip() for text in texts for line in text.splitlines()[:50] if line.strip()]
    n_whole = sum(ends_sentence(line) and len(Document.split(line[:2000])) == 1 for line in lines)
    return len(lines) > 3 * len(texts) and n_whole >= 0.9 * len(lines)


def _sample(rows: list[_Row], limit: int | None, key: list[int]) -> list[_Row]:
    if limit is None:
        return rows
    order = np.random.default_rng(key).permutation(len(rows)).tolist()
    return [rows[i] for i in sorted(sorted(order, key=lambda i: not rows[i].is_usable)[:limit])]


def _example(row: _Row, lines: bool, summary_lines: bool) -> Example:
    where = f"{row.source}, row {row.number}: the"
    document = as_document(row.text, f"{where} text", lines=lines)
    references = as_references(row.summary, f"{where} summary", lines=summary_lines)
    return Example(document, references, PurePath(row.source).name, row.number)
