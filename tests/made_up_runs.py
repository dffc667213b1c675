"""Experiments that take no time, in a module that a job's process can import."""

import os
import signal
import time

from nlprepro.benchmarks.experiment import job_checkpoints
from nlprepro.common.runs.record import Record


def made_up(dataset, seed, layers=2, calls=None):
    if calls:
        with open(calls, "a") as file:  # noqa: PTH123
            file.write(f"{seed}\n")
    metrics = {"accuracy": 0.5 + (layers - 2) * (seed + 1) / 100}
    return Record(system="textgcn", dataset=dataset, recipe="paper", seed=seed, metrics=metrics)


def killed_once(dataset, seed, calls):
    checkpoints = job_checkpoints()
    if seed == 1 and not checkpoints.next_loop():
        checkpoints.save({"step": 1})
        os.kill(os.getpid(), signal.SIGKILL)
    return made_up(dataset, seed, calls=calls)


def outliving(dataset, seed):
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(120)
