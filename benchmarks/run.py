"""Running jobs on this machine, each in a new process, so that its peak memory is its own."""

import multiprocessing
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from threading import Thread
from time import perf_counter, process_time
from typing import Any
from unittest.mock import patch

from filelock import FileLock
lazy import torch

from ..common.data.download import cache_home
from ..common.training.progress import note, speaking
from .experiment import CHECKPOINT_FOLDER, Experiment, Records
from .plan import Job
from .provenance import commit, digest

type Ended = tuple[Job, BaseException | None]


def run_job(job: Job, records: Records) -> None:
    """Write a record for each seed that still lacks one, so a job may be started again."""
    experiment, as_run = job.experiment, records.as_run(job.experiment)
    stamp, made_at = records.stamp(experiment), commit()
    lock = records.folder / ".locks" / experiment.name.replace("/", "--")
    # A second call on the folder waits, and then finds it done.
    with speaking(), FileLock(lock), patch.dict(os.environ, _variables(experiment, stamp)):
        for seed in job.seeds:
            if any(record.seed == seed for record in records.matching(experiment)):
                continue
            folder = records.folder / ".checkpoints" / digest([stamp, seed])
            started = perf_counter(), process_time()
            with CHECKPOINT_FOLDER.set(folder):
                record = as_run.run(as_run.dataset, seed, **as_run.settings)
            spent = {"processor_seconds": round(process_time() - started[1], 1)}
            if experiment.is_timed:
                spent["wall_seconds"] = round(perf_counter() - started[0], 1)
            records.write(experiment, record, commit=made_at, **spent)
            shutil.rmtree(folder, ignore_errors=True)


def _variables(experiment: Experiment, stamp: Mapping[str, Any]) -> dict[str, str]:
    """What other source code has cached is not used; nor is a GPU in a processor's timing."""
    variables = {"REPRO_CACHE": str(cache_home() / "bench" / stamp["source"])}
    if experiment.is_timed and experiment.seeds:
        variables["CUDA_VISIBLE_DEVICES"] = ""
    return variables


def run_here(jobs: Sequence[Job], records: Records, n_at_once: int = 1) -> Iterator[Ended]:
    """Yield each job as it ends. A job that is timed has the machine to itself."""
    places = _share_machine(n_at_once)
    running: dict[Future[None], tuple[Job, Mapping[str, str], ProcessPoolExecutor]] = {}

    def wait_until(n_left: int) -> Iterator[Ended]:
        while len(running) > n_left:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, place, process = running.pop(future)
                process.shutdown()
                if not job.experiment.is_timed:
                    places.append(place)
                if isinstance(future.exception(), KeyboardInterrupt):
                    raise KeyboardInterrupt
                yield job, future.exception()

    in_order = sorted(jobs, key=lambda job: job.experiment.is_timed and n_at_once > 1)
    try:
        for number, job in enumerate(in_order, start=1):
            yield from wait_until(0 if job.experiment.is_timed else n_at_once - 1)
            place = {} if job.experiment.is_timed else places.pop()
            seeds = ", ".join(map(str, job.seeds))
            note(f"[{number}/{len(jobs)}] {job.experiment.name}, seeds {seeds}")
            process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)
            running[_submit(process, place, job, records)] = job, place, process
        yield from wait_until(0)
    finally:
        for _, _, process in running.values():
            process.terminate_workers()


def _share_machine(n_at_once: int) -> list[Mapping[str, str]]:
    """Give each job its share of the cores and, where there are several, one GPU."""
    if n_at_once == 1:
        return [{}]
    threads = {"OMP_NUM_THREADS": str(max((os.process_cpu_count() or 1) // n_at_once, 1))}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = visible.split(",") if visible else list(map(str, range(torch.cuda.device_count())))
    if len(gpus) < 2:
        return [threads] * n_at_once
    return [threads | {"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} for n in range(n_at_once)]


def _submit(
    process: ProcessPoolExecutor, variables: Mapping[str, str], job: Job, records: Records
) -> Future[None]:
    """The process starts here, and must inherit the variables: libraries read them on import."""
    with patch.dict(os.environ, variables):
        return process.submit(run_job, job, records)


def _end_with_parent() -> None:
    """A killed call cannot stop its jobs, whose processes would keep their memory for ever."""

    def wait_and_end() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait_and_end, daemon=True).start()
