"""`repro bertsum`, and its part in `repro predict`."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from ..bertsum.config import BertSumConfig
from ..bertsum.datasets import BENCHMARKS
from ..bertsum.published import SCORES, Row
from ..common.training.progress import note
from .options import config_options, run_options, table_options
from .output import aligned, announce, announce_sample, announce_saved
lazy from ..bertsum import scoreboard
lazy from ..bertsum.corpus import Corpus, load_corpus
lazy from ..bertsum.estimator import BertSum
lazy from ..bertsum.files import read_documents
lazy from ..bertsum.run import run_bertsum
lazy from ..bertsum.selection import Summary
lazy from ..common.data.table import Table
lazy from ..common.runs.options import RunOptions
lazy from ..common.runs.record import Record, Stopwatch


@click.command()
@click.option(
    "--dataset",
    metavar="NAME|PATH",
    help=f"{', '.join(BENCHMARKS)}, sample, sample-ko, a file, a folder or hf:owner/name.  "
    "[default: sample]",
)
@click.option("--test", metavar="FILE", help="Pairs to score on.  [default: a held-out fifth]")
@click.option(
    "--summary-column", metavar="NAME", help="The column of summaries.  [default: summary]"
)
@click.option(
    "--lines/--no-lines",
    default=None,
    help="Take each line of a text as one sentence.  [default: if the texts look so]",
)
@table_options
@run_options
@config_options(BertSumConfig, "short for the named datasets, tuned for all other data.")
def bertsum(
    *,
    recipe: str | None,
    dataset: str | None,
    limit: int | None,
    options: RunOptions,
    as_json: bool,
    **others: Any,
) -> None:
    """Train BertSumExt, an extractive summariser; --rerank adds MatchSum."""
    watch = Stopwatch()
    names = "test", "text_column", "summary_column", "lines", "encoding", "sheet"
    reading = {name: others.pop(name) for name in names}
    given = {name: value for name, value in others.items() if value is not None}
    benchmark = BENCHMARKS.get((dataset or "").lower())
    recipe = recipe or ("short" if benchmark else "tuned")
    given = ({"sentences": benchmark.sentences} if benchmark else {}) | given
    seed = BertSumConfig.resolve(recipe, **given).seed  # refuses bad settings before any work
    with watch.stage("read"):
        corpus = load_corpus(dataset, seed=seed, limit=limit, **reading)
    model = BertSum(recipe, **given)
    announce(f"{_describe(corpus)}\nModel: {model.name}, recipe {recipe}", as_json)
    for text in corpus.notes:
        note(text)

    published = SCORES[corpus.name] if corpus.kind == "named" and limit is None else {}
    record, folder = run_bertsum(model, corpus, options, published, watch)
    click.echo(record.to_json() if as_json else _scores(record, published))
    if corpus.kind == "sample":
        announce_sample("repro bertsum --dataset scitldr --recipe tuned", as_json)
    announce_saved(folder, options.report, as_json)


def predict_file(
    model: BertSum, file: str, *, text_column: str | None, encoding: str | None, sheet: str | None
) -> tuple[Table, list[dict[str, Any]], dict[str, list[Any]]]:
    """Give the input table, an object for each row, and the columns that `--output` adds."""
    source = read_documents(file, text_column=text_column, encoding=encoding, sheet=sheet)
    summaries = model.summarize(source.documents)
    note_unreadable(source.titles, summaries)
    return source.table, [each.to_dict() for each in summaries], as_columns(summaries)


def as_columns(summaries: Sequence[Summary]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {"summary": list(map(str, summaries))}
    if any(flags := [each.unreadable for each in summaries]):
        columns["unreadable"] = flags
    return columns


def note_unreadable(titles: Sequence[str], summaries: Sequence[Summary]) -> None:
    flagged = [title for title, each in zip(titles, summaries, strict=True) if each.unreadable]
    if flagged:
        note(
            f"The encoder cannot read the language of {len(flagged):,} of the texts, such as "
            f"{flagged[0]}, so their summaries are poor. Train with a multilingual --encoder, or "
            "run `repro summarize` with neither --model nor --encoder."
        )


def _describe(corpus: Corpus) -> str:
    sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in corpus.splits.items() if rows)
    return f"Data:  {corpus.name}: {sizes}" + " (a fifth is held out as the test)" * corpus.held_out


def _scores(record: Record, published: Mapping[str, Row]) -> str:
    header = ["F1 (95% interval)", *scoreboard.MEASURES.values()]
    table = aligned([header, *scoreboard.rows(record), *scoreboard.cited_rows(published)])
    chosen = record.details["chosen"]
    blocking = f"{chosen['blocking']}-gram" if chosen["blocking"] else "none"
    return (
        f"\n{table}\n\nROUGE-1 above LEAD: {scoreboard.gain(record)}.\n"
        f"Sentences in a summary: {chosen['sentences']}. Blocking: {blocking}. "
        f"Epochs: {record.epochs}. Time: {record.seconds['total']:.1f} s."
    )
