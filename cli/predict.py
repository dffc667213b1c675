"""`repro predict`."""

import json
import sys
from pathlib import Path

import click

from .. import load
from ..common.training.progress import note, printable_json
from .options import table_options
lazy from ..common.classify.answers import answers, as_columns
lazy from ..common.data.read import read_texts
lazy from ..common.data.write import check_output, write_table


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("file")
@table_options
@click.option(
    "--explain",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Name up to N words that drove each answer.",
)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the input's columns and the answers to a .csv, .xlsx or .jsonl file.",
)
def predict(
    model_path: Path,
    file: str,
    text_column: str | None,
    encoding: str | None,
    sheet: str | None,
    explain: int,
    output: Path | None,
) -> None:
    """Apply a saved model to the texts in FILE.

    MODEL is a run's folder. FILE is a table, or a .txt file with one text a line. One JSON
    object is printed for each row.
    """
    if output:
        check_output(output, [file, *model_path.glob("**/model.json")])
    table = read_texts(file, text_column=text_column, encoding=encoding, sheet=sheet)
    found = answers(load(model_path), table.column("text"), n_words=explain)
    if n_unknown := sum("no_known_words" in answer for answer in found):
        note(f"The model knows no word of {n_unknown:,} of the texts; they are flagged.")
    if output:
        write_table(output, table, as_columns(found))
        note(f"Wrote {len(found):,} rows to {output}.")
    else:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        sys.stdout.writelines(printable_json(encode(answer)) + "\n" for answer in found)
