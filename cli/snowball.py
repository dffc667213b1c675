"""`repro snowball`."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from textwrap import shorten
from typing import Any

import click

from ..common.training.progress import note
from ..snowball.config import ENGLISH_NER, SnowballConfig
from ..snowball.datasets import FEWREL
from ..snowball.names import BASELINE_NAMES, MEASURES, PHASE_NAMES
from .options import config_options, run_options, table_options
from .output import aligned, announce, announce_sample, announce_saved
lazy from ..common.data.table import Table
lazy from ..common.runs.options import RunOptions
lazy from ..common.runs.record import Record, Stopwatch
lazy from ..snowball.data.job import Job, Request, load_job
lazy from ..snowball.data.reading import Reader, instances_of
lazy from ..snowball.estimator import Snowball
lazy from ..snowball.run import FACTS, run_snowball

_COUNT = click.IntRange(min=1, max=5000)


@click.command()
@click.option(
    "--dataset",
    metavar="NAME|PATH",
    help="sample, fewrel, or a folder with old relations in train.* and new ones in test.*.  "
    "[default: sample; none with --examples and --corpus]",
)
@click.option("--relation", metavar="NAME", help="One of the dataset's, or any with --examples.")
@click.option("--examples", metavar="FILE", help="Sentences of the relation: text, head, tail.")
@click.option("--negatives", metavar="FILE", help="Sentences that do not state it.")
@click.option(
    "--rejected",
    metavar="FILE",
    multiple=True,
    help="A run's facts.csv or additions.csv, with wrong rows marked in the column reject.",
)
@click.option("--corpus", metavar="PATH", help="A table, a .txt file, or a folder of them.")
@click.option("--names", metavar="FILE", help="The names to find in raw text, one a line.")
@click.option("--ner", metavar="MODEL", help=f"Finds names otherwise.  [default: {ENGLISH_NER}]")
@click.option("--test", metavar="FILE", help="Labelled sentences to score your own relation on.")
@click.option("--shots", type=_COUNT, metavar="N", help="Examples to draw.  [default: 5]")
@click.option(
    "--episodes", type=_COUNT, metavar="N", help="Draws to average.  [1 with --relation, else 208]"
)
@table_options
@run_options
@config_options(SnowballConfig, "short for fewrel, tuned for all other data.")
def snowball(
    *,
    recipe: str | None,
    text_column: str | None,
    encoding: str | None,
    sheet: str | None,
    options: RunOptions,
    as_json: bool,
    **others: Any,
) -> None:
    """Learn a relation from a few examples and an unlabelled corpus."""
    watch = Stopwatch()
    request = Request(**{item.name: others.pop(item.name) for item in fields(Request)})
    recipe = recipe or ("short" if (request.dataset or "").lower() == FEWREL.name else "tuned")
    given = {name: value for name, value in others.items() if value is not None}
    config = SnowballConfig.resolve(recipe, **given)
    with watch.stage("read"):
        job = load_job(request, Reader(text_column, encoding, sheet), config)
    model = Snowball(recipe, **given)
    announce(f"{_describe(job)}\nModel: {model.name}, recipe {recipe}", as_json)
    for text in job.notes:
        note(text)

    record, folder = run_snowball(model, job, options, watch)
    if len(job.episodes) == 1:
        announce("\n".join(["", *_rounds(record)]), as_json)
    if as_json:
        click.echo(record.to_json())
    elif record.metrics:
        announce(_scores(record), as_json)
    found = f"{record.details['facts']:,} facts are in {folder / FACTS}."
    announce(f"\n{found} Time: {record.seconds['total']:.1f} s.", as_json)
    if job.kind == "sample":
        announce_sample("repro snowball --dataset fewrel --relation chairperson", as_json)
    announce_saved(folder, options.report, as_json)


def predict_file(
    model: Snowball, file: str, *, text_column: str | None, encoding: str | None, sheet: str | None
) -> tuple[Table, list[dict[str, Any]], dict[str, list[Any]]]:
    """A row with no sentence states nothing, so its probability is 0."""
    table = Reader(text_column, encoding, sheet).queries(file)
    instances = list(instances_of(table, allow_blank=True))
    found = iter(model.predict_proba([each for each in instances if each])[:, 1].tolist())
    probabilities = [next(found) if each else 0.0 for each in instances]
    return table, [{"probability": p} for p in probabilities], {"probability": probabilities}


def _describe(job: Job) -> str:
    first, relations = job.episodes[0], {episode.relation for episode in job.episodes}
    target = job.name_of(first.relation) if len(relations) == 1 else f"{len(relations)} relations"
    parts = [
        f"{len(first.examples):,} examples of {target}",
        f"{len(job.negatives):,} negative{'s' * (len(job.negatives) > 1)}" * bool(job.negatives),
        f"{len(job.corpus):,} corpus rows",
        f"{len(job.old.relations) or 'no'} old relations",
        f"{len(first.queries):,} queries" * bool(len(first.queries)),
        f"{len(job.episodes):,} episodes" * (len(job.episodes) > 1),
    ]
    return f"Data:  {job.name}: {', '.join(filter(None, parts))}"


def _rounds(record: Record) -> Iterator[str]:
    for entry in record.details["rounds"]:
        for phase, n_candidates in enumerate(entry["candidates"], start=1):
            added = [each for each in entry["added"] if each["phase"] == phase]
            outcome = f"added {len(added)} of {n_candidates:,}" if n_candidates else "no candidate"
            yield f"Round {entry['round']}, phase {phase} ({PHASE_NAMES[phase - 1]}): {outcome}"
            for each in added:
                head, tail, text = (_line(each[key]) for key in ("head", "tail", "text"))
                yield f"  {each['score']:.2f}  {head} → {tail}: {text}"
    if len(record.details["rounds"]) < record.config["rounds"]:
        yield f"Stopped: {record.config['max_accepted']} sentences are accepted (--max-accepted)."


def _line(text: str) -> str:
    return shorten(text, 110, placeholder="…").removeprefix("…") or text[:109] + "…"


def _scores(record: Record) -> str:
    def row(name: str, scores: Mapping[str, float]) -> list[str]:
        cells = [name, *(f"{scores[key]:.1%}" for key in MEASURES)]
        if "f1_interval" in scores:
            cells += [f"±{scores['f1_interval']:.1%}", f"{scores['f1_of_means']:.1%}"]
        return cells

    names, tables = {"snowball": record.model, **BASELINE_NAMES}, []
    averaged = ["F1's interval", "F1 of means"] * ("f1_interval" in record.metrics)
    for mix, measured in record.details["mixes"].items():
        queries = "All queries" if mix == "all" else "New relations alone"
        title, systems = f"{queries}, {measured['positive_share']:.2%} true", measured["systems"]
        rows = [row(name, systems[key]) for key, name in names.items() if key in systems]
        tables.append("\n" + aligned([[title, *MEASURES.values(), *averaged], *rows]))
    return "\n".join(tables if averaged else tables[:1])
