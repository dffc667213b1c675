"""The report of a run, and the page that shows summaries within their documents."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..common.runs.record import Record
from ..common.runs.report import (
    Block,
    Bullets,
    Facts,
    Headline,
    Plot,
    Section,
    Table,
    about_the_run,
    percent,
    write_page,
    write_report,
)
from ..common.training.progress import printable
from . import scoreboard
from .figures import positions_figure
from .published import Row
from .selection import Summary
lazy from .judge import Judge

SHOWN_SENTENCES = 25

_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def write_summary_report(
    path: Path,
    record: Record,
    published: Mapping[str, Row],
    judges: Sequence[Judge],
    summaries: Sequence[Summary],
) -> None:
    header, numeric = ["System", *scoreboard.MEASURES.values()], range(1, 4)
    measured, cited = scoreboard.rows(record), scoreboard.cited_rows(published)
    headline = {name: percent(record.metrics[k]) or "" for k, name in scoreboard.MEASURES.items()}
    caption = "F1 in percent, with 95% bootstrap intervals over the test documents."
    muted = range(len(measured), len(measured + cited))
    scores: list[Block] = [
        Headline(headline),
        Table(header, measured + cited, caption, numeric, strong=[0], muted=muted),
        f"ROUGE-1 above LEAD: {scoreboard.gain(record)}.",
        *([Bullets(record.notes)] if record.notes else []),
    ]
    blocking = scoreboard.rows(record, scoreboard.BLOCKING)
    caption = "The extractor's same sentence scores, with each kind of blocking."
    shares = {
        scoreboard.system_name(record, key): record.details["positions"][key]
        for key in ("model", "oracle")
    }
    positions = Plot(positions_figure(shares), "The last position includes any later ones.")
    facts = [
        Facts("Summary length and blocking", record.details["chosen"]),
        Facts("Means over the test documents", record.details["test_statistics"]),
    ]
    sections = [
        Section("Scores", scores),
        Section("Blocking", [Table(header, blocking, caption, numeric)] if blocking else []),
        Section("Position of the picks", [positions]),
        Section("Examples", list(_examples(judges, summaries))),
        Section("Lengths", facts),
        about_the_run(record),
    ]
    lead = f"Recipe {record.recipe}, scored on {record.data['test']:,} test documents."
    write_report(path, f"{record.model} on {record.dataset}", lead, sections)


def write_highlights(path: Path, titles: Sequence[str], summaries: Sequence[Summary]) -> None:
    """Write one page with each summary, and its whole document with the picks marked."""
    documents = [
        (title, [(displayable(text), score) for text, score in _parts(summary)])
        for title, summary in zip(titles, summaries, strict=True)
    ]
    write_page(path, Path(__file__).with_name("highlights.html"), documents=documents)


def displayable(text: str) -> str:
    """Make text safe to show, with every kind of line break as a newline."""
    return printable(_LINE_BREAK.sub("\n", text))


def _parts(summary: Summary) -> Iterator[tuple[str, float | None]]:
    """Cut the document into stretches; a pick comes with its score."""
    text, done = summary.document.text, 0
    for index in summary.picks:
        start, end = summary.document.spans[index]
        yield text[done:start], None
        yield text[start:end], summary.scores[index]
        done = end
    yield text[done:], None


def _examples(judges: Sequence[Judge], summaries: Sequence[Summary]) -> Iterator[Block]:
    rouge = [j.scores(s.picks).rouge1 for j, s in zip(judges, summaries, strict=True)]
    order = sorted(range(len(rouge)), key=rouge.__getitem__)
    chosen = {order[len(order) // 2]: "median", order[0]: "worst", order[-1]: "best"}
    for row, rank in chosen.items():
        judge, summary = judges[row], summaries[row]
        shown = sorted({*range(min(len(judge.sentences), SHOWN_SENTENCES)), *summary.picks})
        yield f"The {rank} summary, with ROUGE-1 {percent(rouge[row])}. The picks are in bold."
        yield Table(
            ["No.", "Sentence", "Score"],
            [[i + 1, judge.sentences[i], f"{summary.scores[i]:.3f}"] for i in shown],
            f"Reference: {judge.pair.references[0]}",
            numeric=[0, 2],
            strong=[shown.index(index) for index in summary.picks],
        )
