"""Which runs are missing, in which order to make them, and about how long they will take."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from statistics import median

from ..common.errors import InputError
from ..common.runs.record import Record
from ..common.training.progress import duration
from .experiment import SHIPPED, Experiment, Records, ResultTable


@dataclass(frozen=True)
class Job:
    """Some seeds of an experiment. `seconds` is a guess, if there is anything to go by."""

    experiment: Experiment
    seeds: Sequence[int]
    seconds: float | None = None
    on_one_core: bool = False  # the guess leaves the other cores to other jobs

    def seconds_among(self, n_at_once: int) -> float:
        """Give the guess for this job's share of the machine's cores, by Amdahl's law."""
        n_threads = max((os.process_cpu_count() or 1) // n_at_once, 1)
        share = self.experiment.parallel_share if self.on_one_core else 0
        return (self.seconds or 0) * (1 - share + share / n_threads)


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[Job]
    n_done: int

    @property
    def n_missing(self) -> int:
        return sum(len(job.seeds) for job in self.jobs)

    def seconds(self, n_at_once: int = 1) -> float:
        """Jobs of one core run side by side, as far as this machine has cores."""
        n_at_once = min(n_at_once, os.process_cpu_count() or 1)
        narrow = [job.seconds_among(n_at_once) for job in self.jobs if job.on_one_core]
        wide = [job.seconds or 0 for job in self.jobs if not job.on_one_core]
        return sum(wide) + max([sum(narrow) / n_at_once, *narrow])

    def summary(self, n_at_once: int = 1) -> str:
        known = [job.seconds for job in self.jobs if job.seconds is not None]
        if not (self.jobs or self.n_done):
            return "nothing in this tier"
        text = f"{self.n_done} runs done, {self.n_missing} to run"
        if not known:
            return text
        bound = "about" if len(known) == len(self.jobs) else "over"
        return f"{text}, in {bound} {duration(self.seconds(n_at_once))}"

    def lines(self, n_at_once: int = 1) -> list[str]:
        return [
            f"  {job.experiment.name} × {len(job.seeds)}"
            + (f", about {duration(job.seconds_among(n_at_once))}" if job.seconds else "")
            for job in self.jobs
        ]


def choose_tables(known: Sequence[ResultTable], names: Sequence[str]) -> list[ResultTable]:
    """Find tables by name; a paper's name stands for all of its tables."""
    chosen: dict[str, ResultTable] = {}
    for name in map(str.lower, names):
        matches = {t.name: t for t in known if name in (t.name, t.name.split("-")[0])}
        if not matches:
            listed = ", ".join(table.name for table in known)
            close = get_close_matches(name, [table.name for table in known], 1, 0.8)
            guess = "".join(f" Did you mean {each!r}?" for each in close)
            raise InputError(f"Unknown table {name!r}.{guess} Name a paper, or one of {listed}.")
        chosen |= matches
    return list(chosen.values() or known)


def experiments_of(tables: Iterable[ResultTable], dataset: str | None = None) -> list[Experiment]:
    found = list({each.name: each for table in tables for each in table.experiments}.values())
    if dataset is None:
        return found
    if not (chosen := [each for each in found if each.dataset == dataset.lower()]):
        used = ", ".join(sorted({each.dataset for each in found}))
        raise InputError(f"These tables do not use {dataset!r}. They use {used}.")
    return chosen


def make_plan(
    experiments: Iterable[Experiment], records: Records, tier: str, n_seeds: int | None = None
) -> Plan:
    """Cheap jobs go first, and those of unknown cost last."""
    jobs, n_done = [], 0
    for experiment in experiments:
        if not experiment.n_seeds(tier):
            continue
        wanted = set(range(n_seeds or experiment.n_seeds(tier)))
        done = wanted & {record.seed for record in records.matching(experiment)}
        n_done += len(done)
        if seeds := sorted(wanted - done):
            jobs.append(Job(experiment, seeds) if tier == "smoke" else _job(experiment, seeds))
    jobs.sort(key=lambda job: (job.seconds is None, job.seconds))
    return Plan(jobs, n_done)


def _job(experiment: Experiment, seeds: Sequence[int]) -> Job:
    """Go by the shipped records' processor time, which other jobs did not stretch.

    A record from a GPU says nothing of a processor's time.
    """
    on_cpu = [each for each in Records(SHIPPED).of(experiment) if "gpu" not in each.environment]
    times = [_seconds(record, experiment.is_timed) for record in on_cpu]
    if known := [each for each in times if each]:
        on_one_core = not experiment.is_timed and on_cpu[0].environment.get("threads") == 1
        return Job(experiment, seeds, median(known) * len(seeds), on_one_core)
    return Job(experiment, seeds, experiment.minutes and 60 * experiment.minutes * len(seeds))


def _seconds(record: Record, is_timed: bool) -> float | None:
    """A timed job had the machine to itself, and may have worked in other processes."""
    spent, total = record.details.get("processor_seconds"), record.seconds.get("total")
    if spent is None or (is_timed and total):
        return total
    return record.details.get("wall_seconds", spent / record.environment.get("threads", 1))
