"""How long, and at what rates, a stack of probes trains."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from .config import ProbingConfig
from .targets import Targets

WARM_UP = 0.05
TOLERANCE = 1e-4
HALVE_AFTER, STOP_AFTER = 5, 20  # validations without a gain
LOWEST_RATE = 1e-6

_SMALL_TASKS = ("spr", "relations")  # which the authors validate more often, and train less


@dataclass(frozen=True)
class Plan:
    """The steps of one training. Without `validate_every`, the last weights are kept."""

    steps: int
    steps_per_epoch: int
    validate_every: int | None
    seed: int

    @classmethod
    def of(cls, config: ProbingConfig, task: str, targets: Targets) -> Self:
        interval, most_validations = (100, 100) if task in _SMALL_TASKS else (1000, 250)
        per_epoch = math.ceil(len(targets.by_sentence) / config.batch_size)
        steps = config.steps or interval * most_validations
        steps = min(steps, config.epochs * per_epoch) if config.epochs else steps
        every = interval if config.schedule == "plateau" else None
        return cls(steps, per_epoch, every, config.seed)

    def batches(self, targets: Targets, first_step: int = 0) -> Iterator[Targets]:
        """Shuffle the sentences at each epoch, and cut them into batches of almost equal size."""
        first_epoch, skipped = divmod(first_step, self.steps_per_epoch)
        for epoch in count(first_epoch):
            order = np.random.default_rng([self.seed, epoch]).permutation(len(targets.by_sentence))
            for chosen in np.array_split(order, self.steps_per_epoch)[skipped:]:
                yield targets[np.concat([targets.by_sentence[i] for i in np.sort(chosen)])]
            skipped = 0

    def linear_factor(self, step: int) -> float:
        rising = int(WARM_UP * self.steps)
        return min((step + 1) / (rising + 1), (self.steps - step) / (self.steps - rising))


@dataclass
class Plateau:
    """The authors' rule for one probe: halve its rate when it stops gaining, then stop it."""

    factor: float = 1.0
    best: float = -math.inf
    stale: int = 0
    stopped: bool = False

    def update(self, score: float, rate: float) -> bool:
        """Take a validation's score, and say whether it is the best so far."""
        self.stale = 0 if score > self.best + TOLERANCE else self.stale + 1
        if self.stale and self.stale % HALVE_AFTER == 0:
            self.factor /= 2
        self.stopped = self.stale >= STOP_AFTER or (
            self.factor < 1 and self.factor * rate <= LOWEST_RATE
        )
        if is_best := score > self.best:
            self.best = score
        return is_best


def describe_schedule(config: ProbingConfig) -> str:
    """State the schedule in one sentence, for the terminal and the report."""
    steps = f"{config.steps:,}" if config.steps else "250,000 (10,000 for spr and relations)"
    bound = f" or {config.epochs:,} epochs, whichever is fewer" if config.epochs else ""
    rates = (
        "warm up, then decay linearly to zero; the last weights are scored"
        if config.schedule == "linear"
        else "halve when development F1 stalls; each probe's best weights are scored"
    )
    return (
        f"At most {steps} steps{bound}, in batches of {config.batch_size} sentences. The rates, "
        f"{config.learning_rate:g} and {config.mix_rate:g} for the mixing weights, {rates}."
    )
