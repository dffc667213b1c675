"""`repro predict`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from .. import load
from ..common.errors import InputError
from ..common.training.progress import note, printable_json
from . import bertsum, classify, probing, snowball
from .options import table_options
lazy from ..common.data.write import check_output, write_table

_PREDICTORS = {
    "probing": probing.predict_file,
    "snowball": snowball.predict_file,
    "bertsum": bertsum.predict_file,
}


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

    MODEL is a run's folder. FILE is a table, or a .txt file: one text a line, or one document for
    a summariser. One JSON object is printed for each row.
    """
    if output:
        check_output(output, [file, *model_path.glob("**/model.json")])
    model = load(model_path)
    reading: dict[str, Any] = {"text_column": text_column, "encoding": encoding, "sheet": sheet}
    if model.SYSTEM not in _PREDICTORS:
        table, found, columns = classify.predict_file(model, file, n_words=explain, **reading)
    elif explain:
        raise InputError(f"--explain is for classifiers, and this is a {model.SYSTEM} model.")
    else:
        table, found, columns = _PREDICTORS[model.SYSTEM](model, file, **reading)
    if output:
        write_table(output, table, columns)
        note(f"Wrote {len(found):,} rows to {output}.")
    else:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        sys.stdout.writelines(printable_json(encode(answer)) + "\n" for answer in found)
