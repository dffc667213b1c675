"""Settings tried on the 12 held-out old relations. No new relation is looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....common.runs.record import Record
from ....snowball.calibration import Trial, calibrate, practice
from ....snowball.data.labelled import Labelled
from ....snowball.data.old import OldRelations
from ....snowball.learner import Learner
from ....snowball.run import hints_of, prepare
from ....snowball.scores import Scores, mean_scores, score
from ..timing import timing_record
from .jobs import model_and_job

EPISODES_EACH = 5


def run(
    dataset: str,
    seed: int,
    *,
    recipe: str,
    corpus: str,
    variants: Mapping[str, Mapping[str, Any]],
    old: bool = True,
    **settings: Any,
) -> Record:
    """Without `old`, the old relations give the episodes, and the model gets nothing from them."""
    model, job = model_and_job(dataset, seed, recipe, corpus, settings)
    learner = prepare(model, job)
    trials = practice(learner, 5, EPISODES_EACH, hints_of(job))
    if not old:
        learner = prepare(model, replace(job, old=OldRelations(Labelled(), Labelled())))
    chosen, scores = learner.config, {}
    for name, changes in variants.items():
        learner.ground.config = replace(chosen, **changes)
        if learner.is_tuned and "threshold" not in changes and changes.keys() != {"rounds"}:
            calibrate(learner, 5, hints_of(job))
        scores[name] = measure(learner, trials)
    details = {"variants": scores, "relations": job.old.held_out(chosen.held_out)}
    record = timing_record("snowball", recipe, job.name, seed, {}, details)
    return replace(record, config=chosen.to_record(), data={"episodes": len(trials)})


def measure(learner: Learner, trials: Sequence[Trial]) -> Scores:
    view, balls = learner.view(trials[0].pool), learner.learn([trial.lesson for trial in trials])
    pairs = zip(trials, balls, strict=True)
    return mean_scores([score(t.gold, ball.classifier.logits(view[t.rows])) for t, ball in pairs])
