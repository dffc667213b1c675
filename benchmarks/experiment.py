"""An experiment gives one record for each seed; a table is drawn from records alone."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..common.config import Config
from ..common.errors import InputError
from ..common.runs.record import Record
from ..common.runs.report import Block
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note
from .provenance import digest, source_digest, stand_in_label

SHIPPED = Path(__file__).parent
CHECKPOINT_FOLDER: ContextVar[Path | None] = ContextVar("checkpoint_folder", default=None)


def job_checkpoints() -> Checkpoints:
    """Give the checkpoints of the run under way, from which it goes on after a kill."""
    return Checkpoints(CHECKPOINT_FOLDER.get())


@dataclass(frozen=True)
class Experiment:
    """`run(dataset, seed, **settings)` makes a record. It must be a module's own function.

    The name starts with the paper's, and has a part `speed` if it needs the machine to itself.
    """

    name: str
    run: Callable[..., Record]
    dataset: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: int = 1  # in the `cpu` tier; 0 leaves it to the `paper` tier
    paper_seeds: int | None = None  # where that differs
    smoke: Mapping[str, Any] | None = None  # with these changes, it runs on the paper's sample
    config: type[Config] | None = None  # of the settings that `--set` may change
    minutes: float | None = None  # a guess for one run, until there is a shipped record
    parallel_share: float = 0.0  # of its time on one core, the part that more cores divide

    @property
    def is_timed(self) -> bool:
        return "speed" in self.name.split("/")

    def n_seeds(self, tier: str) -> int:
        if tier == "smoke":
            return int(self.smoke is not None)
        return self.paper_seeds or self.seeds if tier == "paper" else self.seeds

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "dataset": self.dataset, "settings": dict(self.settings)}


class Records:
    """The records under a folder's `records/`. `stand_ins` puts files in datasets' places."""

    def __init__(
        self, folder: Path, stand_ins: Mapping[str, str] | None = None, *, smoke: bool = False
    ) -> None:
        self.folder, self._stand_ins, self._smoke = folder, dict(stand_ins or {}), smoke
        self.is_shipped = folder.resolve() == SHIPPED.resolve()
        self._damaged: set[Path] = set()

    def as_run(self, experiment: Experiment) -> Experiment:
        """Give the experiment with its stand-ins, and in the `smoke` tier its small settings."""
        places = self._places(experiment)
        settings = {**experiment.settings, **((self._smoke and experiment.smoke) or {})}
        settings = {k: places.get(v, v) if isinstance(v, str) else v for k, v in settings.items()}
        dataset = places.get(experiment.dataset, experiment.dataset)
        return replace(experiment, dataset=dataset, settings=settings)

    def stamp(self, experiment: Experiment) -> dict[str, Any]:
        """What a record must have been made with, to be used again: settings, data and source."""
        stamp = {"experiment": experiment.identity(), "source": source_digest(experiment.name)}
        labels = {name: stand_in_label(place) for name, place in self._places(experiment).items()}
        return stamp | {"stand_ins": labels} if labels else stamp

    def path(self, experiment: Experiment, seed: int) -> Path:
        """A stand-in's record has a name of its own, so that it replaces no real one."""
        labels = self.stamp(experiment).get("stand_ins")
        ending = f"-{digest(labels)[:8]}" if labels else ""
        return self.folder / "records" / experiment.name / f"seed-{seed}{ending}.json"

    def write(self, experiment: Experiment, record: Record, **details: Any) -> None:
        record.details |= self.stamp(experiment) | details
        record.details["checksum"] = _checksum(record)
        record.write(self.path(experiment, record.seed))

    def matching(self, experiment: Experiment) -> list[Record]:
        """Give the records, by seed, that spare a run: undamaged, and with the same stamp.

        Shipped ones may be of older source, since each names its commit.
        """
        stamp = {"stand_ins": None} | self.stamp(experiment)
        if self.is_shipped:
            del stamp["source"]
        return _with(stamp, self._read(experiment))

    def of(self, experiment: Experiment) -> list[Record]:
        """Give the records to draw. Shipped ones may be of a stand-in, for want of better."""
        if (found := self.matching(experiment)) or not self.is_shipped:
            return found
        found = _with({"experiment": experiment.identity()}, self._read(experiment))
        return found and _with({"stand_ins": found[0].details.get("stand_ins")}, found)

    def _read(self, experiment: Experiment) -> list[Record]:
        found = []
        for path in sorted((self.folder / "records" / experiment.name).glob("seed-*.json")):
            with suppress(InputError):
                record = Record.read(path)
                if record.details.get("checksum") in (None, _checksum(record)):
                    found.append(record)
                    continue
            if path not in self._damaged:
                self._damaged.add(path)
                note(f"The record {path} is damaged, or of a newer format. It counts as not run.")
        return sorted(found, key=lambda record: record.seed)

    def _places(self, experiment: Experiment) -> dict[str, str]:
        if self._smoke:
            return {experiment.dataset: "sample"}
        used = [experiment.dataset, *experiment.settings.values()]
        return {name: place for name, place in self._stand_ins.items() if name in used}


def _with(details: Mapping[str, Any], found: Sequence[Record]) -> list[Record]:
    return [each for each in found if all(each.details.get(k) == v for k, v in details.items())]


def _checksum(record: Record) -> str:
    return digest(record.to_dict() | {"checksum": None})


@dataclass(frozen=True)
class Claim:
    """A published figure, and how to read ours from a record, in the same unit.

    A `caveat` says why the two cannot be compared. A figure that we could not check against the
    paper is not `confirmed`. Neither gets a verdict.
    """

    title: str
    published: float
    experiment: Experiment
    read: Callable[[Record], float | None]
    caveat: str = ""
    confirmed: bool = True


@dataclass(frozen=True)
class ResultTable:
    """A table or figure of a paper, with the experiments behind it."""

    name: str
    title: str
    experiments: Sequence[Experiment]
    draw: Callable[[Records], Sequence[Block]]
    claims: Sequence[Claim] = ()
