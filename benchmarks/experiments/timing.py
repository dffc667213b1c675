"""What the speed experiments share."""

from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import numpy as np
import torch

from ...common.classify.task import UNLABELLED, Task
from ...common.data.corpus import Corpus
from ...common.runs.record import Record, environment, peak_memory_mb


def task_of(corpus: Corpus) -> Task:
    """Put every text in the graph, and hide the test labels."""
    classes, labels = np.unique(corpus.labels, return_inverse=True)  # pyright: ignore
    labels[corpus.rows("test")] = UNLABELLED
    return Task(corpus.texts, labels, len(classes), np.empty(0, np.int64))


def seconds_of(work: Callable[..., object], *arguments: Any) -> float:
    started = perf_counter()
    work(*arguments)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return perf_counter() - started


def timing_record(
    system: str,
    recipe: str,
    dataset: str,
    seed: int,
    seconds: Mapping[str, float],
    details: dict[str, Any],
    device: str = "cpu",
) -> Record:
    return Record(
        system=system,
        dataset=dataset,
        recipe=recipe,
        seed=seed,
        seconds=dict(seconds),
        peak_memory_mb=peak_memory_mb(),
        environment=environment(device),
        details=details,
    )
