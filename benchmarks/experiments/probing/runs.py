"""The runs behind probing's tables."""

from typing import Any

from ....common.runs.record import Record, Stopwatch
from ....probing.config import ProbingConfig
from ....probing.tasks import PAPER_TASKS
from ...experiment import Experiment, job_checkpoints
lazy from ....probing.estimator import LayerProbe
lazy from ....probing.loading import load_tasks
lazy from ....probing.run import make_record

OPEN = {f"open-{task}": task for task in PAPER_TASKS}  # so that `--dataset` can choose one task


def run(
    dataset: str,
    seed: int,
    *,
    recipe: str,
    tasks: list[str],
    limit: int | None = None,
    **settings: Any,
) -> Record:
    watch = Stopwatch()
    with watch.stage("read"):
        data = load_tasks("open" if dataset in OPEN else dataset, tasks, seed=seed, limit=limit)
    model = LayerProbe(recipe, seed=seed, **settings)
    model.fit(data, checkpoints=job_checkpoints(), watch=watch)
    return make_record({model.encoder_name_: model}, data, watch)


def experiment(
    recipe: str, variant: str, task: str, minutes: float | None = None, **settings: Any
) -> Experiment:
    """One task, whose figures are those that it has in a run of all eight."""
    seeds, paper_seeds = (0, 1) if recipe == "paper" else (1, 1)
    return Experiment(
        f"probing/{recipe}/{variant}-{task}",
        run,
        f"open-{task}",
        {"recipe": recipe, "tasks": [task], **settings},
        seeds,
        paper_seeds,
        config=ProbingConfig if (recipe, variant) == ("short", "base") else None,
        minutes=minutes,
    )
