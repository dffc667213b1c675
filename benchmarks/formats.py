"""A table as Markdown, CSV and LaTeX. A cell stays text, but for `code` in backticks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..common.data import table as data
from ..common.data.write import write_table
from ..common.runs.report import Block, Bullets, Plot, Section, Table
from .cells import read_spread

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a row's end, LaTeX would read a length
        "*": "{*}",
        "`": "",
        "\n": " ",
        "±": r"$\pm$",
        "×": r"$\times$",
        "−": "$-$",
        "λ": r"$\lambda$",
        "γ": r"$\gamma$",
        "Δ": r"$\Delta$",
        "†": r"\dag{}",
    }
)
_MARKDOWN = str.maketrans({"|": r"\|", "<": "&lt;", "*": r"\*", "[": r"\[", "\n": " "})


def to_markdown(block: Block) -> str:
    if isinstance(block, Bullets):
        return "\n".join(f"- {item}" for item in block.items)
    if not isinstance(block, Table):
        return str(block)

    def line(cells: Sequence[object], mark: str = "") -> str:
        texts = [text.translate(_MARKDOWN) for text in _texts(cells)]
        return "| " + " | ".join(f"{mark}{text}{mark}" if text else "" for text in texts) + " |"

    rule = ["---:" if column in block.numeric else "---" for column in range(len(block.header))]
    rows = [line(row, "**" * (number in block.strong)) for number, row in enumerate(block.rows)]
    return "\n".join([line(block.header), line(rule), *rows, "", block.caption]).strip()


def to_latex(table: Table) -> str:
    """Give a `tabular` for the booktabs package."""

    def line(cells: Sequence[object]) -> str:
        return " & ".join(text.translate(_LATEX) for text in _texts(cells)) + r" \\"

    columns = "".join("r" if n in table.numeric else "l" for n in range(len(table.header)))
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.header), r"\midrule"]
    return "\n".join([*top, *map(line, table.rows), r"\bottomrule", r"\end{tabular}"])


def write_csv(path: Path, table: Table) -> None:
    """A column of means is followed by their deviations and numbers of runs, as numbers."""
    table = without_backticks(table)
    header, rows = [], [[] for _ in table.rows]
    for n, name in enumerate(table.header):
        cells = [row[n] for row in table.rows]
        spreads = list(map(read_spread, cells))
        has_means = any(spreads)
        header += [name, f"{name}, deviation", f"{name}, runs"] if has_means else [name]
        for row, cell, numbers in zip(rows, cells, spreads, strict=True):
            row += numbers or ((cell, None, None) if has_means else (cell,))
    write_table(path, data.Table("", header, rows, [], {}, data.Layout(".csv")), {})


def without_backticks[T](value: T) -> T:
    """Take Markdown's marks for code out of a block, for the formats that would show them."""
    match value:
        case str():
            return cast(T, value.replace("`", ""))
        case list() | tuple():
            return cast(T, list(map(without_backticks, value)))
        case Table() | Plot() | Section():
            return replace(value, **{k: without_backticks(v) for k, v in vars(value).items()})
    return value


def _texts(cells: Sequence[object]) -> list[str]:
    return ["–" if cell is None else str(cell) for cell in cells]
