"""Tables drawn from records, as Markdown files with their figures and as one HTML page."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev

from ..common.files import replacing
from ..common.runs.figures import save_figure
from ..common.runs.record import Record
from ..common.runs.report import Block, Plot, Section, Table, write_report
from .experiment import Records, ResultTable

NOT_RUN = "not run"
LEGEND = "Test accuracy in percent: mean ± standard deviation over seeds (number of runs)."


def accuracies(records: Sequence[Record], baseline: str | None = None) -> list[float]:
    """Give the accuracies in percent: the model's, or those of a baseline where it was run."""
    scores = [each.baselines.get(baseline) if baseline else each.metrics for each in records]
    return [100 * each["accuracy"] for each in scores if each]


def spread(values: Sequence[float]) -> str:
    """Write the mean ± the standard deviation, with the number of runs."""
    if len(values) < 2:
        return f"{values[0]:.2f} (1)" if values else NOT_RUN
    return f"{fmean(values):.2f} ± {stdev(values):.2f} ({len(values)})"


def machines(records: Iterable[Record]) -> list[str]:
    """Say what some timings were taken on."""
    sentence = "Measured on {processor}, with {threads} threads."
    return sorted({sentence.format_map(record.environment) for record in records})


def draw_tables(tables: Sequence[ResultTable], records: Records, folder: Path) -> Path:
    """Write each table into `folder`, and give the path of the page that has them all."""
    sections = [Section(table.title, table.draw(records)) for table in tables]
    for table, section in zip(tables, sections, strict=True):
        parts = [f"# {table.title}"]
        for number, block in enumerate(section.blocks, start=1):
            if isinstance(block, Plot):
                figure = folder / f"{table.name}-{number}.svg"
                save_figure(block.figure, figure)
                parts.append(f"![{table.title}]({figure.name})\n\n{block.caption}".strip())
            else:
                parts.append(to_markdown(block))
        parts.append(f"Made from the records by `repro bench {table.name}`.")
        with replacing(folder / f"{table.name}.md") as temporary:
            temporary.write_text("\n\n".join(parts) + "\n", encoding="utf-8", newline="\n")
    page = folder / "index.html"
    write_report(page, "Results", "Every figure of ours comes from a run's record.", sections)
    return page


def to_markdown(block: Block) -> str:
    if not isinstance(block, Table):
        return str(block)

    def line(cells: Sequence[object], mark: str = "") -> str:
        texts = ["–" if cell is None else str(cell).replace("|", r"\|") for cell in cells]
        return "| " + " | ".join(f"{mark}{text}{mark}" if text else "" for text in texts) + " |"

    rule = ["---:" if column in block.numeric else "---" for column in range(len(block.header))]
    rows = [line(row, "**" * (number in block.strong)) for number, row in enumerate(block.rows)]
    return "\n".join([line(block.header), line(rule), *rows, "", block.caption]).strip()
