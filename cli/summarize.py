"""`repro summarize`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from ..common.errors import InputError
from ..common.training.progress import note, printable_json
from .bertsum import as_columns, note_unreadable
from .options import table_options
lazy from ..bertsum.estimator import BertSum
lazy from ..bertsum.files import files_in, index_of, read_documents
lazy from ..bertsum.ranker import Ranker
lazy from ..bertsum.report import displayable, write_highlights
lazy from ..common.data.write import check_output, write_table
lazy from ..common.runs.store import load_model

_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("places", metavar="FILE...", nargs=-1, required=True)
@click.option("--model", type=_PATH, metavar="MODEL", help="The folder of a `repro bertsum` run.")
@click.option(
    "--sentences", type=_COUNT, metavar="N", help="The length.  [default: 3, or the model's own]"
)
@click.option("--words", type=_COUNT, metavar="N", help="The length, as a limit on the words.")
@click.option(
    "--encoder",
    metavar="NAME",
    help="The sentence encoder to use without --model.  [default: a small one, by language]",
)
@click.option("--lines", is_flag=True, help="Take each line of a text as one sentence.")
@table_options
@click.option("--json", "as_json", is_flag=True, help="Print objects with offsets and scores.")
@click.option(
    "--output",
    type=_PATH,
    metavar="FILE",
    help="Write the summaries, with a table's columns, to a .csv, .xlsx or .jsonl file.",
)
@click.option("--html", type=_PATH, metavar="FILE", help="Write a page with the picks highlighted.")
def summarize(
    places: tuple[str, ...],
    model: Path | None,
    sentences: int | None,
    words: int | None,
    encoder: str | None,
    lines: bool,
    as_json: bool,
    output: Path | None,
    html: Path | None,
    **reading: str | None,
) -> None:
    """Summarise documents by copying out their most important sentences.

    A FILE is one document of raw text, a folder of those, or a table with a document in each row.
    Without --model, a ranker that needs no training chooses the sentences.
    """
    if sentences and words:
        raise click.UsageError("Give --sentences or --words, not both.")
    if model and encoder:
        raise click.UsageError("A --model has its own encoder. Leave out --encoder.")
    files = [file for place in places for file in files_in(place)]
    is_one_file = files == [places[0]]
    if output:
        check_output(output, [*files, *(model.glob("**/*.json") if model else ())])
    if html:
        _check_page(html, files)
    sources = [read_documents(file, lines=lines, **reading) for file in files]
    titles = [title for source in sources for title in source.titles]
    documents = [document for source in sources for document in source.documents]
    summarizer = _load(model) if model else Ranker(encoder=encoder or "auto")
    summaries = summarizer.summarize(documents, sentences=sentences, words=words)
    note_unreadable(titles, summaries)

    if html:
        write_highlights(html, titles, summaries)
        note(f"The picks are highlighted in {html}.")
    if output:
        write_table(
            output, sources[0].table if is_one_file else index_of(titles), as_columns(summaries)
        )
        note(f"Wrote {len(summaries):,} rows to {output}.")
    for title, summary in zip(titles, summaries, strict=True):
        if as_json:
            found = ({} if is_one_file else {"source": title}) | summary.to_dict()
            click.echo(printable_json(json.dumps(found, ensure_ascii=False)))
        elif not output:
            click.echo(displayable(f"== {title}\n{summary}\n" if titles[1:] else str(summary)))


def _load(path: Path) -> BertSum:
    saved = load_model(path)
    if saved.system != "bertsum":
        raise InputError(
            f"{path} holds a {saved.system} model, which does not summarise. Give the folder of "
            "a `repro bertsum` run, or leave out --model."
        )
    return BertSum.from_saved(saved)


def _check_page(page: Path, files: Sequence[str]) -> None:
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"--html names the page to write, and {page} is none. End it in .html.")
    if page.exists() and any(Path(file).exists() and page.samefile(file) for file in files):
        raise InputError(f"{page} is an input, and would be overwritten. Choose another page.")
