"""What the commands print around a run. With `--json`, all but the record goes to stderr."""

from collections.abc import Sequence
from pathlib import Path

import click
lazy from rich.cells import cell_len, set_cell_size

from ..common.training.progress import printable


def announce(text: str, as_json: bool) -> None:
    click.echo(printable(text), err=as_json)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out a table of scores: names on the left, and figures flush right."""
    first, *others = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    lines = (
        [
            set_cell_size(name, first),
            *(" " * (n - cell_len(cell)) + cell for cell, n in zip(figures, others, strict=True)),
        ]
        for name, *figures in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def announce_sample(real_command: str, as_json: bool) -> None:
    announce(
        "These scores are a demonstration: the sample is small and model-written.\n"
        f"For real data, run: {real_command}",
        as_json,
    )


def announce_saved(folder: Path, has_report: bool, as_json: bool) -> None:
    report = f"; open {folder / 'report.html'}" if has_report else ""
    announce(f"Saved in {folder}{report}", as_json)
