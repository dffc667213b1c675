"""An experiment gives one record for each seed; a table is drawn from records alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common.errors import InputError
from ..common.runs.record import Record
from ..common.runs.report import Block
from ..common.training.progress import note

SHIPPED = Path(__file__).parent


@dataclass(frozen=True)
class Experiment:
    """`run(dataset, seed, **settings)` makes a record. It must be a module's own function."""

    name: str
    run: Callable[..., Record]
    dataset: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: int = 1
    paper_seeds: int | None = None  # for the `paper` tier, where that differs

    def n_seeds(self, tier: str) -> int:
        return self.paper_seeds or self.seeds if tier == "paper" else self.seeds

    def identity(self) -> dict[str, Any]:
        """What a record must have been made with, to count as this experiment's."""
        return {"name": self.name, "dataset": self.dataset, "settings": dict(self.settings)}


class Records:
    """The records under a folder's `records/`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "records"

    def path(self, experiment: Experiment, seed: int) -> Path:
        return self._folder / experiment.name / f"seed-{seed}.json"

    def of(self, experiment: Experiment) -> list[Record]:
        """Give the experiment's records by seed, without damaged and outdated ones."""
        found = []
        for path in (self._folder / experiment.name).glob("seed-*.json"):
            try:
                record = Record.read(path)
            except InputError as error:
                note(f"Ignoring a record: {error}")
                continue
            if record.details.get("experiment") == experiment.identity():
                found.append(record)
        return sorted(found, key=lambda record: record.seed)


@dataclass(frozen=True)
class ResultTable:
    """A table or figure of a paper, with the experiments behind it."""

    name: str
    title: str
    experiments: Sequence[Experiment]
    draw: Callable[[Records], Sequence[Block]]
