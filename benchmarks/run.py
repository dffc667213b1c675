"""Running the experiments whose records are missing."""

import multiprocessing
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from shutil import which

from ..common.errors import InputError
from ..common.training.progress import note, speaking
from .experiment import SHIPPED, Experiment, Records, ResultTable

type Job = tuple[Experiment, list[int]]


def choose_tables(known: Sequence[ResultTable], names: Sequence[str]) -> list[ResultTable]:
    """Find tables by name; a paper's name stands for all of its tables."""
    chosen: dict[str, ResultTable] = {}
    for name in map(str.lower, names):
        matches = {t.name: t for t in known if name in (t.name, t.name.split("-")[0])}
        if not matches:
            listed = ", ".join(table.name for table in known)
            raise InputError(f"Unknown table {name!r}. Choose a paper's name, or from {listed}.")
        chosen |= matches
    return list(chosen.values() or known)


def missing_jobs(
    tables: Sequence[ResultTable],
    records: Records,
    tier: str,
    dataset: str | None = None,
    n_seeds: int | None = None,
) -> list[Job]:
    experiments: Mapping[str, Experiment] = {
        each.name: each for table in tables for each in table.experiments if each.n_seeds(tier)
    }
    datasets = sorted({each.dataset for each in experiments.values()})
    if dataset and dataset.lower() not in datasets:
        raise InputError(f"These tables do not use {dataset!r}. They use {', '.join(datasets)}.")
    jobs = []
    for experiment in experiments.values():
        done = {record.seed for record in records.of(experiment)}
        seeds = [seed for seed in range(n_seeds or experiment.n_seeds(tier)) if seed not in done]
        if seeds and (dataset or experiment.dataset).lower() == experiment.dataset:
            jobs.append((experiment, seeds))
    return jobs


def run_jobs(jobs: Sequence[Job], folder: Path) -> list[str]:
    """Run each job in a new process, so that its peak memory is its own; name those that fail."""
    failed = []
    for number, (experiment, seeds) in enumerate(jobs, start=1):
        note(f"[{number}/{len(jobs)}] {experiment.name}, seeds {', '.join(map(str, seeds))}")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            if error := process.submit(run_job, experiment, seeds, folder).exception():
                if isinstance(error, KeyboardInterrupt):
                    raise error
                note(f"{experiment.name} failed. {type(error).__name__}: {error}")
                failed.append(experiment.name)
    return failed


def run_job(experiment: Experiment, seeds: Sequence[int], folder: Path) -> None:
    made_by = {"experiment": experiment.identity(), "commit": _commit()}
    with speaking():
        for seed in seeds:
            record = experiment.run(experiment.dataset, seed, **experiment.settings)
            record.details |= made_by
            record.write(Records(folder).path(experiment, seed))


def _commit() -> str | None:
    if not (SHIPPED.parent / ".git").exists() or not which("git"):
        return None
    command = ["git", "-C", SHIPPED, "rev-parse", "--short", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
