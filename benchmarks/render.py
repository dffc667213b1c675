"""Tables drawn from records: a set of files for each, and one HTML page with them all."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..common.files import replacing
from ..common.runs.figures import save_figure
from ..common.runs.report import Block, Plot, Section, Table, write_report
from .cells import NOT_RUN
from .experiment import Records, ResultTable
from .formats import to_latex, to_markdown, without_backticks, write_csv
from .machines import machines
from .verdicts import claims_table, stand_ins_of


class Pages:
    """`remarks` holds, by experiment, why it has no record; its tables repeat that."""

    def __init__(self, tables: Sequence[ResultTable], records: Records, folder: Path) -> None:
        self._tables, self._records, self._folder = tables, records, folder
        self._sections: dict[str, Section] = {}
        self._verdicts: dict[str, Counter[str]] = {}
        self.remarks: dict[str, str] = {}

    def draw(self, changed: str | None = None) -> Path:
        """Draw the tables that use an experiment, and any not yet drawn. Give the page's path."""
        for table in self._tables:
            uses_it = any(each.name == changed for each in table.experiments)
            if uses_it or table.name not in self._sections:
                self._sections[table.name] = Section(table.title, self._blocks(table))
                self._write(table.name, self._sections[table.name])
        sections = without_backticks([Section("Verdicts", self._tally()), *self._sections.values()])
        page = self._folder / "index.html"
        lead = "Every figure of ours comes from a run's record."
        write_report(page, "Results", lead, sections, wide=True)
        return page

    def _blocks(self, table: ResultTable) -> list[Block]:
        found = [record for each in table.experiments for record in self._records.of(each)]
        blocks: list[Block] = []
        if stand_ins := "; ".join(stand_ins_of(found)):
            blocks.append(f"Some data is not the named dataset. By name and checksum: {stand_ins}.")
        blocks += machines(table.experiments, self._records)
        blocks += dict.fromkeys(filter(None, (self.remarks.get(e.name) for e in table.experiments)))
        blocks += table.draw(self._records)
        if table.claims:
            blocks.append(claims := claims_table(table, self._records))
            self._verdicts[table.title] = Counter(str(r[3]).split(":")[0] for r in claims.rows)
        return blocks

    def _tally(self) -> list[Block]:
        kinds = "reproduced", "above", "below", "not comparable", NOT_RUN
        rows = [[title, *(n[kind] for kind in kinds)] for title, n in self._verdicts.items()]
        caption = "Published figures, counted by verdict."
        return [Table(["Table", *kinds], rows, caption, range(1, 6))] if rows else []

    def _write(self, name: str, section: Section) -> None:
        parts = [f"# {section.title}"]
        numbers: Counter[type] = Counter()
        for block in section.blocks:
            numbers[type(block)] += 1
            path = self._folder / f"{name}-{numbers[type(block)]}"
            if isinstance(block, Plot):
                save_figure(block.figure, path.with_suffix(".svg"))
                parts.append(f"![{section.title}]({path.name}.svg)\n\n{block.caption}".strip())
                continue
            parts.append(to_markdown(block))
            if isinstance(block, Table):
                write_csv(path.with_suffix(".csv"), block)
                _write_text(path.with_suffix(".tex"), to_latex(block))
        parts.append("Made from the records by `repro bench`.")
        _write_text(self._folder / f"{name}.md", "\n\n".join(parts))


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8", newline="\n")
