"""`repro probing`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..common.errors import InputError
from ..common.training.progress import note, printable, printable_json
from ..probing.config import ProbingConfig
from ..probing.published import BERT_BASE_SCORES, COMPARABLE, NOT_COMPARABLE
from .options import config_options, file_options, run_options
from .output import aligned, announce, announce_saved
lazy from ..common.data.read import read_texts
lazy from ..common.data.table import Table, Wanted
lazy from ..common.runs.options import RunOptions
lazy from ..common.runs.record import Stopwatch
lazy from ..probing.estimator import LayerProbe
lazy from ..probing.loading import Tasks, load_tasks
lazy from ..probing.observations import number
lazy from ..probing.run import SAMPLE_NOTE, Finished, run_probing, traces_json, write_traces
lazy from ..probing.schedule import describe_schedule
lazy from ..probing.sources.edges import from_table
lazy from ..probing.traces import Trace


@click.command()
@click.option(
    "--dataset",
    metavar="NAME|PATH",
    help="open, a CoNLL-U or edge file, a folder of them, or hf:owner/name.  [default: sample]",
)
@click.option(
    "--task", "tasks", metavar="NAME", multiple=True, help="Repeat it for several.  [default: all]"
)
@click.option(
    "--dev", "--test", metavar="FILE", help="Sentences to score on.  [default: a held-out fifth]"
)
@click.option(
    "--trace",
    "sentences",
    metavar="SENTENCE",
    multiple=True,
    help="Show its decisions, layer by layer. [[Double brackets]] add spans of your own.",
)
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Trace with a saved run, and train nothing.",
)
@file_options
@run_options
@config_options(ProbingConfig, "short for open, tuned for all other data.", repeatable=("encoder",))
def probing(
    tasks: tuple[str, ...],
    sentences: tuple[str, ...],
    model: Path | None,
    options: RunOptions,
    as_json: bool,
    **others: Any,
) -> None:
    """Find the layers at which an encoder keeps linguistic tasks."""
    given = {name: value for name, value in others.items() if value not in (None, ())}
    out = options.out
    if sentences and out and not (model or given) and (out / "model").is_dir():
        model = out  # nothing asks for training, which would put the sample in this run's place
    if model is None:
        _train(tasks, sentences, options, as_json, **given)
    elif not sentences:
        raise InputError('--model traces with a saved run. Add --trace "a sentence".')
    elif given:
        unused = "--" + next(iter(given)).replace("_", "-")
        raise InputError(f"--model uses a run as it was saved. Leave out {unused}, or --model.")
    else:
        _trace_saved(model, tasks, sentences, options, as_json)


def predict_file(
    model: LayerProbe,
    file: str,
    *,
    text_column: str | None,
    encoding: str | None,
    sheet: str | None,
) -> tuple[Table, list[dict[str, Any]], dict[str, list[Any]]]:
    """Label the targets of an edge file, or the spans proposed for plain texts."""
    table = read_texts(file, text_column=text_column, encoding=encoding, sheet=sheet)
    spans = Wanted.of((), ["targets"]).locate(table.source, table.header)
    located = replace(table, positions={**table.positions, **spans})
    found = model.predict_sentences(from_table(located, labelled=False))
    # Punctuation is split off a plain text, so its spans count other words than the input's.
    keys = {"predicted_words": "text", "predicted_targets": "targets"}
    return table, found, {name: [answer[key] for answer in found] for name, key in keys.items()}


def _train(
    tasks: Sequence[str],
    sentences: Sequence[str],
    options: RunOptions,
    as_json: bool,
    *,
    dataset: str | None = None,
    recipe: str | None = None,
    encoder: Sequence[str] = (),
    **settings: Any,
) -> None:
    watch = Stopwatch()
    reading = {k: settings.pop(k) for k in ("dev", "encoding", "sheet", "limit") if k in settings}
    seed = ProbingConfig(**settings).seed  # which checks the settings before anything is read
    with watch.stage("read"):
        data = load_tasks(dataset, tasks, seed=seed, **reading)
    announce(_describe(data), as_json)
    for text in data.notes:
        note(text)
    recipe = recipe or ("short" if data.kind == "named" else "tuned")
    encoders = [{"encoder": name} for name in dict.fromkeys(encoder)] or [{}]
    models = [LayerProbe(recipe, **settings, **each) for each in encoders]
    schedule = describe_schedule(models[0].resolved_config())
    announce(f"Model: an edge probe for each layer cap, recipe {recipe}\n{schedule}", as_json)

    run = run_probing(models, data, sentences, options, watch)
    click.echo(run.record.to_json() if as_json else printable(_results(run)))
    if data.kind == "sample":
        announce(f"{SAMPLE_NOTE}\nFor real data, run: repro probing --dataset open", as_json)
    announce_saved(run.folder, options.report, as_json)


def _trace_saved(
    path: Path, tasks: Sequence[str], sentences: Sequence[str], options: RunOptions, as_json: bool
) -> None:
    model = LayerProbe.load(path)
    note(f"Tracing with the saved probes on {model.encoder_name_}; nothing is trained.")
    traces = [model.trace(sentence, tasks) for sentence in sentences]
    if options.out and (options.out / "result.json").exists():
        note(f"{options.out} holds a run, which stays as it is. The traces get a new folder.")
        options = replace(options, out=None)
    folder = write_traces(model, traces, options, path)
    text = "\n\n".join(map(_trace, traces))
    click.echo(printable_json(traces_json(traces)) if as_json else printable(text))
    announce_saved(folder, options.report, as_json)


def _describe(data: Tasks) -> str:
    rows = [(f"  {task.name}", f"{len(task.train):,}", f"{len(task.dev):,}") for task in data.tasks]
    return f"Data:  {data.name}, in sentences\n{aligned([('', 'train', 'dev'), *rows])}"


def _results(run: Finished) -> str:
    parts = []
    for name, model in run.models.items():
        top = len(next(iter(model.metrics_.values()))["delta"])
        header = [name, "majority", "F1 cap 0", f"F1 cap {top}", "expected layer", "centre"]
        rows = [header + ["cited F1"] * (name in run.cited)]
        for task, each in model.metrics_.items():
            scores = model.baselines_[task]["majority"], *each["f1_by_layer"][::top]
            layers = each["expected_layer"], each["center_of_gravity"]
            cells = [task, *(f"{score:.1%}" for score in scores), *map(number, layers)]
            rows.append([*cells, _cited(task)] if name in run.cited else cells)
        parts += [aligned(rows), *map(_trace, run.traces[name])]
    cost = f"Scores are on the development split. Time: {run.record.seconds['total']:.1f} s."
    return "\n" + "\n\n".join([*parts, cost])


def _cited(task: str) -> str:
    first, *_, last = BERT_BASE_SCORES[task].f1_by_layer
    return f"{first:.1f}, {last:.1f}" if task in COMPARABLE else NOT_COMPARABLE


def _trace(trace: Trace) -> str:
    lines = [f"Trace: {trace.text}", "Each label is followed by its layer caps; * marks a change."]
    width = max((len(each.task) for each in trace.decisions), default=0)
    lines += [
        f"{'*' if each.changes else ' '} {each.task:<{width}}  {each.phrases}: {each.story()}"
        for each in trace.decisions
    ]
    return "\n".join(lines)
