"""Sending jobs to a Slurm cluster, through submitit. The nodes must share the `--out` folder."""

import math
from collections.abc import Iterator, Sequence
from shutil import which
from typing import Any

import submitit
from submitit.helpers import Checkpointable, as_completed

from ..common.errors import InputError
from ..common.training.progress import note
from .experiment import Records
from .plan import Job
from .run import Ended, run_job

CORES = 2
LONGEST_MINUTES = 24 * 60
POLL_SECONDS = 10


class _Requeued(Checkpointable):
    """After pre-emption or a time-out, submitit queues this again, and it goes on."""

    def __call__(self, job: Job, records: Records) -> None:
        run_job(job, records)


def slurm(partition: str, records: Records, n_gpus: int) -> Any:
    if not which("sbatch"):
        raise InputError("--slurm needs Slurm's sbatch. Run this on the cluster's login node.")
    executor = submitit.AutoExecutor(records.folder / "slurm", cluster="slurm")
    executor.update_parameters(slurm_partition=partition, name="nlprepro", cpus_per_task=CORES)
    if n_gpus:
        executor.update_parameters(gpus_per_node=n_gpus)
    return executor


def run_on_cluster(jobs: Sequence[Job], records: Records, executor: Any) -> Iterator[Ended]:
    """Yield each job as it ends. Leaving early cancels those that have not."""
    waiting = {}
    try:
        for job in jobs:
            minutes = 30 + math.ceil(job.seconds / 20) if job.seconds else LONGEST_MINUTES
            executor.update_parameters(
                timeout_min=min(minutes, LONGEST_MINUTES),
                slurm_exclusive=job.experiment.is_timed or None,
            )
            try:
                waiting[executor.submit(_Requeued(), job, records)] = job
            except submitit.core.utils.FailedJobError as error:  # pyright: ignore
                raise InputError(f"Slurm refused the job: {error}. Check --slurm.") from error
        note(f"Submitted {len(jobs)} jobs. Their logs are in {executor.folder}.")
        for submitted in as_completed(list(waiting), poll_frequency=POLL_SECONDS):
            yield waiting.pop(submitted), submitted.exception()
    finally:
        for submitted in waiting:
            submitted.cancel(check=False)
