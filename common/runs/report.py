"""A report: one HTML file of sections, which needs no network and runs no script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

lazy import jinja2
lazy from matplotlib.figure import Figure

from ..files import replacing
from ..training.progress import printable
from .figures import to_svg
from .record import Record

type _Figure = Figure  # an alias, because a dataclass would import the name itself


@dataclass(frozen=True)
class Table:
    """Rows of cells, in which None is shown as a dash.

    Columns whose index is in `numeric` are aligned right. Rows whose index is in `strong` stand
    out, and those in `muted` recede.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    numeric: Sequence[int] = ()
    strong: Sequence[int] = ()
    muted: Sequence[int] = ()


@dataclass(frozen=True)
class Plot:
    """A matplotlib figure and its caption."""

    figure: _Figure
    caption: str = ""


@dataclass(frozen=True)
class Bullets:
    """A list of short statements."""

    items: Sequence[str]


@dataclass(frozen=True)
class Headline:
    """A few large figures, each under its name."""

    figures: Mapping[str, str]


@dataclass(frozen=True)
class Facts:
    """Named values, set compactly in columns."""

    caption: str
    values: Mapping[str, object]


type Block = str | Table | Plot | Bullets | Headline | Facts


@dataclass(frozen=True)
class Section:
    """A titled part of a report. A string among its blocks is a paragraph."""

    title: str
    blocks: Sequence[Block]


def write_report(
    path: Path, title: str, lead: str, sections: Sequence[Section], *, wide: bool = False
) -> None:
    """Write the page, leaving out empty sections. A `wide` one suits tables of many columns."""
    shown = [section for section in sections if section.blocks]
    template = Path(__file__).with_suffix(".html")
    write_page(path, template, title=title, lead=lead, sections=shown, wide=wide)


def write_page(path: Path, template: Path, **values: object) -> None:
    """Fill in a Jinja template. All text is shown as text, never as markup."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["svg"] = to_svg
    templates.tests["a"] = lambda block, kind: type(block).__name__ == kind
    page = templates.get_template(template.name).render(values)
    with replacing(path) as temporary:
        temporary.write_text(printable(page), encoding="utf-8", newline="\n")


def percent(fraction: float | None, digits: int = 2) -> str | None:
    """Show a fraction of 1 as a percentage, without the sign."""
    return None if fraction is None else f"{100 * fraction:.{digits}f}"


def about_the_run(record: Record) -> Section:
    """Return the closing section of any run's report: data, settings, cost and environment."""
    cost = {name: f"{seconds:,.1f} s" for name, seconds in record.seconds.items()}
    cost |= {"epochs": record.epochs, "peak memory": f"{record.peak_memory_mb:,.0f} MB"}
    groups = [
        Facts("Data", record.data),
        Facts("Settings", {"recipe": record.recipe, "seed": record.seed} | record.config),
        Facts("Time and memory", cost),
        Facts("Environment", record.environment),
    ]
    return Section("About this run", [facts for facts in groups if facts.values])
