"""A whole probing run: fit each encoder's probes, record, save and report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..common.encoder.names import BERT_BASE
from ..common.files import write_json_lines
from ..common.runs.options import RunOptions
from ..common.runs.record import Record, Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note
from .estimator import LayerProbe
from .loading import Tasks
from .observations import observe, rank_agreement
from .preparing import encoder_for
from .schedule import describe_schedule
from .traces import Trace, parse_sentence
lazy from .report import write_probing_report, write_trace_report

SAMPLE_NOTE = (
    "These scores are a demonstration: the sample is model-written and model-labelled, and too "
    "small for conclusions."
)


@dataclass(frozen=True)
class Finished:
    """`models` and `traces` are by encoder; those in `cited` ran as in the paper's appendix."""

    record: Record
    folder: Path
    models: Mapping[str, LayerProbe]
    traces: Mapping[str, Sequence[Trace]]
    cited: Sequence[str]


def run_probing(
    models: Sequence[LayerProbe],
    data: Tasks,
    sentences: Sequence[str],
    options: RunOptions,
    watch: Stopwatch,
) -> Finished:
    """`models` differ only in their encoders, and `sentences` are to be traced."""
    encoders = [model.resolved_config().encoder for model in models]
    content = [
        encoders,
        [(task.name, _content(task.train), _content(task.dev)) for task in data.tasks],
    ]
    with options.folder(models[0], data.name, content, data.inputs) as run:
        with watch.stage("prepare"):
            _check_early(models, data, sentences)
        checkpoints = Checkpoints(run.checkpoints)
        for model, encoder in zip(models, encoders, strict=True):
            if len(models) > 1:
                note(f"Encoder: {encoder}")
            model.fit(data, checkpoints=checkpoints, watch=watch)
        named = _by_name(models)
        traces = {name: list(map(model.trace, sentences)) for name, model in named.items()}
        cited = [name for name, model in named.items() if _is_papers(model, data)]
        with watch.stage("save"):
            for number, model in enumerate(models, start=1):
                suffix = f"-{number}" if number > 1 else ""
                model.save(run.staging / f"model{suffix}")
                write_json_lines(
                    run.staging / f"predictions{suffix}.jsonl", model.dev_predictions()
                )
        record = make_record(named, data, watch, traces)
        options.finish(
            run,
            record,
            watch,
            lambda page: write_probing_report(page, record, named, traces, cited),
        )
    return Finished(record, run.path, named, traces, cited)


def write_traces(
    model: LayerProbe, traces: Sequence[Trace], options: RunOptions, source: Path
) -> Path:
    """Write a saved model's traces to a folder of their own, and give that folder."""
    with replace(options, resume=False).folder(model, "trace", None, [source]) as run:
        (run.staging / "traces.json").write_text(traces_json(traces) + "\n", encoding="utf-8")
        if options.report:
            write_trace_report(run.staging / "report.html", model, traces)
    return run.path


def traces_json(traces: Sequence[Trace]) -> str:
    return json.dumps({"traces": [trace.to_json() for trace in traces]}, ensure_ascii=False)


def make_record(
    models: Mapping[str, LayerProbe],
    data: Tasks,
    watch: Stopwatch,
    traces: Mapping[str, Sequence[Trace]] | None = None,
) -> Record:
    """The record's own keys are the first encoder's. With several, `encoders` has each one's."""
    findings = {
        name: _findings(model, (traces or {}).get(name, ())) for name, model in models.items()
    }
    name, first = next(iter(models.items()))
    config, own = first.config_, dict(findings[name])
    notes = list(data.notes)
    for encoder, model in models.items():
        notes += [f"{encoder}, " * (len(models) > 1) + text for text in model.notes_]
    return first.record(
        data.name,
        watch,
        model=f"Edge probes on {', '.join(models)}",
        data=own.pop("data"),
        metrics=own.pop("metrics"),
        baselines=own.pop("baselines"),
        epochs=max(each["epochs"] for each in first.metrics_.values()),
        notes=[SAMPLE_NOTE] * (data.kind == "sample") + list(dict.fromkeys(notes)),
        details={"encoder": name, "schedule": describe_schedule(config), **own}
        | ({"encoders": findings} if len(models) > 1 else {}),
    )


def _findings(model: LayerProbe, traces: Sequence[Trace]) -> dict[str, Any]:
    return {
        "data": model.data_,
        "metrics": model.metrics_,
        "baselines": model.baselines_,
        "observations": [each._asdict() for each in observe(model.metrics_, model.repairs_)],
        "rank_agreement": rank_agreement(model.metrics_),
        "repairs": model.repairs_,
        "by_label": model.by_label_,
        "ambiguous": [
            {"text": trace.text, "ambiguous_targets": len(trace.decisions)}
            for trace in model.ambiguous_
        ],
        "traces": [trace.to_json() for trace in traces],
    }


def _check_early(models: Sequence[LayerProbe], data: Tasks, sentences: Sequence[str]) -> None:
    """Refuse a wrong second encoder, or a sentence that cannot be traced, before any training."""
    texts = [parse_sentence(sentence)[0].text for sentence in sentences]
    for model in models if texts else models[1:]:
        encoder = encoder_for(data.tasks, model.resolved_config())
        for text in texts:
            encoder.check_reads([text])


def _content(sentences: Sequence[Any]) -> list[Any]:
    return [(sentence.words, sentence.targets) for sentence in sentences]


def _by_name(models: Sequence[LayerProbe]) -> dict[str, LayerProbe]:
    named: dict[str, LayerProbe] = {}
    for number, model in enumerate(models, start=1):
        name = model.encoder_name_
        named[f"{name} ({number})" if name in named else name] = model
    return named


def _is_papers(model: LayerProbe, data: Tasks) -> bool:
    is_bert_base = model.config_.encoder in (BERT_BASE, Path(BERT_BASE).name)
    return is_bert_base and data.kind == "named" and not data.limited
