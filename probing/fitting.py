"""One task on one encoder's states: making, training and scoring stacks of probes for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..common.errors import InputError
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.seeding import seeded
from .config import ProbingConfig
from .edge_probe import EdgeProbes, layer_caps
from .schedule import Plan
from .scoring import Outcomes, score
from .states import Pieces, States
from .targets import Losses, Targets, align_targets
from .tasks import Task, labels_in
from .training import train


@dataclass(frozen=True)
class AlignedTask:
    """A task's targets over pieces. `labels` has training's first, then any others."""

    task: Task
    labels: list[str]
    train: Targets
    dev: Targets
    losses: tuple[Losses, Losses]

    @classmethod
    def of(cls, task: Task, pieces: Pieces) -> Self:
        labels = list(dict.fromkeys([*task.labels, *labels_in(task.dev)]))
        train, train_losses = align_targets(task.train, pieces, labels)
        dev, dev_losses = align_targets(task.dev, pieces, labels)
        if not len(train) or not len(dev):
            raise InputError(
                f"No {'development' if len(train) else 'training'} target of {task.name!r} is "
                "left: all were cut off, or have no pieces. Raise --max-length, or split the "
                "sentences."
            )
        return cls(task, labels, train, dev, (train_losses, dev_losses))

    @property
    def scored(self) -> np.ndarray:
        return np.array(self.task.scored(self.labels))

    def sizes(self) -> dict[str, int]:
        """Count the sentences, targets and labels, and what the tokenizer left unreadable."""
        lost = map(sum, zip(*self.losses, strict=True))
        return self.task.sizes() | dict(zip(Losses._fields, lost, strict=True))


@dataclass(frozen=True)
class Probing:
    """Everything that training a stack needs. Baselines `replace` one part of it."""

    data: AlignedTask
    states: States
    config: ProbingConfig
    checkpoints: Checkpoints

    @property
    def caps(self) -> Tensor:
        return layer_caps(self.states.n_layers)

    def plan(self) -> Plan:
        return Plan.of(self.config, self.data.task.name, self.data.train)

    def new_probes(self, allowed: Tensor, seed: int, *, softmax: bool = False) -> EdgeProbes:
        task, config, targets = self.data.task, self.config, self.known_labels(self.data.train)
        softmax = (softmax or config.classifier == "linear") and not task.multi_label
        sizes = self.states.width, task.n_spans, len(task.labels)
        with seeded(seed):
            probes = EdgeProbes(allowed, *sizes, config, softmax=softmax)
        if config.prior_bias:
            probes.start_at(torch.from_numpy((targets.labels.sum(axis=0) + 1) / (len(targets) + 2)))
        return probes.to(choose_device(config.device))

    def fit(
        self,
        allowed: Tensor,
        title: str,
        *,
        plan: Plan | None = None,
        softmax: bool = False,
        merit: Callable[[Outcomes], np.ndarray] = Outcomes.f1,
    ) -> tuple[EdgeProbes, int]:
        """Give trained probes and their steps. If the plan validates, `merit` picks the weights."""
        plan, dev = plan or self.plan(), self.data.dev
        probes = self.new_probes(allowed, plan.seed, softmax=softmax)
        order = np.random.default_rng(self.config.seed).permutation(len(dev.by_sentence))
        chosen = np.sort(order[: self.config.validation_sentences])
        watched = dev[np.concat([dev.by_sentence[i] for i in chosen])]
        steps = train(
            probes,
            self.known_labels(self.data.train),
            self.states,
            plan,
            validation=lambda: merit(self.score(probes, watched)),
            checkpoints=self.checkpoints,
            title=f"{self.data.task.name}, {title}",
        )
        return probes, steps

    def score(self, probes: EdgeProbes, targets: Targets | None = None) -> Outcomes:
        """Score on some targets, or on the development split."""
        targets = self.data.dev if targets is None else targets
        return score(probes, targets, self.states, self.data.scored, self.data.task.multi_label)

    def known_labels(self, targets: Targets) -> Targets:
        return replace(targets, labels=targets.labels[:, : len(self.data.task.labels)])
