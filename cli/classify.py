"""What the classifiers' commands share: their data options, and printing a run."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from ..common.data.catalogue import PAPER_DATASETS
from ..common.graph.config import papers_cleaning
from ..common.training.progress import note
from .options import run_options, stacked, table_options
from .output import aligned, announce, announce_sample, announce_saved
lazy from ..common.classify.answers import answers, as_columns
lazy from ..common.classify.estimator import TextClassifier
lazy from ..common.classify.report import BASELINE_NAMES
lazy from ..common.classify.run import run_classifier
lazy from ..common.data.choosing import SPLITS
lazy from ..common.data.corpus import Corpus, load_corpus
lazy from ..common.data.read import read_texts
lazy from ..common.data.table import Table
lazy from ..common.runs.options import RunOptions
lazy from ..common.runs.record import Record, Stopwatch

classify_options = stacked(
    click.option(
        "--dataset",
        metavar="NAME|PATH",
        help="A name from `repro data list`, sample, sample-ko, a file, a folder or "
        "hf:owner/name.  [default: sample]",
    ),
    click.option("--test", metavar="FILE", help="Texts to score on.  [default: a held-out fifth]"),
    click.option("--label-column", metavar="NAME", help="The column of labels.  [default: label]"),
    table_options,
    click.option(
        "--baselines",
        type=click.Choice(["svm", "all", "none"]),
        default="svm",
        show_default=True,
        help="Which baselines to train on the same split.",
    ),
    click.option("--inductive", is_flag=True, help="Keep the test texts out of the graph."),
    run_options,
)


def train_classifier(
    classifier: type[TextClassifier[Any]],
    papers_recipe: str,
    cite: Callable[[str], Mapping[str, float]],
    *,
    recipe: str | None,
    dataset: str | None,
    test: str | None,
    label_column: str | None,
    text_column: str | None,
    encoding: str | None,
    sheet: str | None,
    baselines: str,
    inductive: bool,
    limit: int | None,
    options: RunOptions,
    as_json: bool,
    **settings: Any,
) -> None:
    """`papers_recipe` is the default on the papers' datasets, and `cite` gives their figures."""
    watch = Stopwatch()
    given = {name: value for name, value in settings.items() if value is not None}
    with watch.stage("read"):
        corpus = load_corpus(
            dataset,
            test=test,
            text_column=text_column,
            label_column=label_column,
            encoding=encoding,
            sheet=sheet,
            seed=given.get("seed", 0),
            limit=limit,
        )
    is_papers = corpus.kind == "named" and corpus.name in PAPER_DATASETS
    recipe = recipe or (papers_recipe if is_papers else "tuned")
    if corpus.name in PAPER_DATASETS and recipe != "tuned":
        given = papers_cleaning(corpus.name) | given
    model = classifier(recipe, **given)
    heading = f"{_describe(corpus)}\nModel: {model.name}, recipe {model.recipe}"
    announce(heading + ", test texts kept out of the graph" * inductive, as_json)
    for text in corpus.notes:
        note(text)

    published = cite(corpus.name) if is_papers and limit is None and not inductive else {}
    record, folder = run_classifier(
        model, corpus, options, published, watch, baselines=baselines, inductive=inductive
    )
    click.echo(record.to_json() if as_json else _scores(record, published))
    if corpus.kind == "sample":
        announce_sample(f"repro {model.SYSTEM} --dataset mr", as_json)
    announce_saved(folder, options.report, as_json)


def predict_file(
    model: TextClassifier[Any], file: str, *, n_words: int, **reading: Any
) -> tuple[Table, list[dict[str, Any]], Mapping[str, Sequence[Any]]]:
    """Give the input table, an object for each row, and the columns that `--output` adds."""
    table = read_texts(file, **reading)
    found = answers(model, table.column("text"), n_words=n_words)
    if n_unknown := sum("no_known_words" in answer for answer in found):
        note(f"The model knows no word of {n_unknown:,} of the texts; they are flagged.")
    return table, found, as_columns(found)


def _describe(corpus: Corpus) -> str:
    sizes = [f"{n:,} {split}" for split in SPLITS if (n := corpus.splits.count(split))]
    n_classes = len({corpus.labels[row] for row in corpus.rows("train", "validation")})
    held_out = " (a stratified fifth is held out as the test)" if corpus.held_out else ""
    return f"Data:  {corpus.name}: {', '.join(sizes)}; {n_classes:,} classes{held_out}"


def _scores(record: Record, published: Mapping[str, float]) -> str:
    measured = {record.model: record.metrics}
    measured |= {BASELINE_NAMES[key]: scores for key, scores in record.baselines.items()}
    rows = [("", "accuracy", "macro-F1")]
    rows += [(name, f"{s['accuracy']:.2%}", f"{s['macro_f1']:.2%}") for name, s in measured.items()]
    rows += [(f"{name}, cited", f"{accuracy:.2%}", "") for name, accuracy in published.items()]
    cost = f"Epochs: {record.epochs}. Time: {record.seconds['total']:.1f} s."
    return f"\n{aligned(rows)}\n\n{cost}"
