"""A probing run's report, and its figures as files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib.figure import Figure

from ..common.runs.figures import save_figure
from ..common.runs.record import Record
from ..common.runs.report import Block, Bullets, Plot, Section, about_the_run, percent, write_report
from . import figures, tables
from .estimator import LayerProbe
from .observations import observe, rank_agreement
from .traces import Trace

AMBIGUOUS_DRAWN = 2


@dataclass(frozen=True)
class Gallery:
    """Writes each figure to `figures/` as it goes into the page."""

    folder: Path
    suffix: str = ""

    def plot(self, name: str, figure: Figure, caption: str) -> Plot:
        for kind in ("svg", "pdf"):
            save_figure(figure, self.folder / "figures" / f"{name}{self.suffix}.{kind}")
        return Plot(figure, caption)


def write_probing_report(
    page: Path,
    record: Record,
    models: Mapping[str, LayerProbe],
    traces: Mapping[str, Sequence[Trace]],
    cited: Sequence[str],
) -> None:
    """`models` and `traces` are by encoder. Those in `cited` are shown beside the paper's runs."""
    schedule = f"Recipe {record.recipe}. {record.details['schedule']}"
    sections = [Section("Schedule and notes", [Bullets([schedule, *record.notes])])]
    if len(models) > 1:
        sections.append(_comparison(Gallery(page.parent), models))
    for number, (name, model) in enumerate(models.items(), start=1):
        gallery = Gallery(page.parent, f"-encoder-{number}" if number > 1 else "")
        own = _sections(gallery, model, traces[name], name in cited)
        prefix = f"{name}: " * (len(models) > 1)
        sections += [replace(section, title=prefix + section.title) for section in own]
    sections.append(about_the_run(replace(record, data={})))
    lead = f"{record.model}, for each layer cap; scored on the development split."
    write_report(page, f"Probing: {record.dataset}", lead, sections)


def write_trace_report(page: Path, model: LayerProbe, traces: Sequence[Trace]) -> None:
    section = Section("Traces", _traces(Gallery(page.parent), model, traces))
    lead = f"Saved edge probes on {model.encoder_name_}."
    write_report(page, "Probing: traces", lead, [section])


def _comparison(gallery: Gallery, models: Mapping[str, LayerProbe]) -> Section:
    by_encoder = {name: model.metrics_ for name, model in models.items()}
    summary = gallery.plot(
        "depth-summary",
        figures.depth_summary_figure(by_encoder),
        "Layers are divided by each encoder's depth. Lines are 95% intervals.",
    )
    profiles = gallery.plot(
        "depth-profiles",
        figures.depth_profile_figure(by_encoder),
        "Weights and differential scores are multiples of an even spread over the layers.",
    )
    return Section("Encoders on relative depth", [summary, profiles])


def _sections(
    gallery: Gallery, model: LayerProbe, traces: Sequence[Trace], cites: bool
) -> list[Section]:
    metrics, baselines = model.metrics_, model.baselines_
    summary: list[Block] = [
        gallery.plot(
            "summary",
            figures.summary_figure(metrics),
            "The expected layer is where F1 is gained; the centre of gravity is where the "
            "all-layer probe puts its weights. Lines are 95% intervals.",
        ),
        tables.summary_table(metrics, baselines),
    ]
    if (agreement := rank_agreement(metrics)) is not None:
        n_tasks = sum(each["expected_layer"] is not None for each in metrics.values())
        summary.append(
            f"Over the {n_tasks} tasks that have both measures, their rank correlation is "
            f"{agreement:.2f}."
        )
    if cites:
        summary.append(tables.published_table(metrics))
    profiles = [
        gallery.plot(
            "profiles",
            figures.profile_figure(metrics),
            "Δ is what a layer adds to F1, as a share of the best cap's gain over cap 0.",
        ),
        tables.spread_table(metrics),
        gallery.plot("curves", figures.curve_figure(metrics, baselines), "With 95% intervals."),
        tables.caps_table(metrics, baselines),
    ]
    by_label = tables.label_table(model.by_label_, tables.depth_of(metrics))
    return [
        Section("Summary", summary),
        Section("Layer profiles", profiles),
        Section("Observations", [tables.observation_table(observe(metrics, model.repairs_))]),
        Section("Traces", _traces(gallery, model, traces)),
        Section("Ambiguous sentences", _ambiguous(gallery, model.ambiguous_)),
        Section("Labels and data", [by_label, tables.data_table(model.data_)]),
    ]


def _traces(gallery: Gallery, model: LayerProbe, traces: Sequence[Trace]) -> list[Block]:
    if not traces:
        return []
    quality = (f"{name} {percent(each['proposal_f1'], 0)}" for name, each in model.metrics_.items())
    blocks: list[Block] = [
        "A small model proposes the spans, and the probes label them. The proposals' F1 on "
        f"development sentences: {', '.join(quality)}. Add your own in [[double brackets]]."
    ]
    caption = "The targets that move the most: the top cap's label in blue, its rival in orange."
    for number, trace in enumerate(traces, start=1):
        if trace.decisions:
            blocks.append(gallery.plot(f"trace-{number}", figures.trace_figure(trace), caption))
        blocks.append(replace(tables.trace_table(trace), caption=trace.text))
    return blocks


def _ambiguous(gallery: Gallery, traces: Sequence[Trace]) -> list[Block]:
    if not traces:
        return ["No development sentence has two ambiguous targets."]
    blocks: list[Block] = [tables.ambiguous_table(traces)]
    caption = "The gold label in blue, and the wrong label with the highest mean in orange."
    for number, trace in enumerate(traces[:AMBIGUOUS_DRAWN], start=1):
        blocks.append(gallery.plot(f"ambiguous-{number}", figures.trace_figure(trace), caption))
    return blocks
