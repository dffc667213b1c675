"""The one loop that trains encoders."""

import math
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from time import monotonic
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn

from ..errors import InputError
from .checkpoints import Checkpoints
from .config import Schedule
from .memory import explaining_out_of_memory, keeping_freed_memory
from .objective import Objective
from .progress import Progress, progress
from .ranks import average_gradients
from .seeding import seeded

_SHUFFLE, _PREPARE, _STEP, _VALIDATE = range(4)  # separate streams of random numbers


@dataclass
class Outcome:
    """How a stage went. `history` has an entry for each epoch from 1; `best` is of `best_epoch`."""

    history: dict[str, list[float]] = field(default_factory=lambda: {"train_loss": []})
    best_epoch: int = 0
    best: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0  # including those before an interruption

    @property
    def epochs(self) -> int:
        return len(self.history["train_loss"])


def train(
    objective: Objective,
    schedule: Schedule,
    checkpoints: Checkpoints | None = None,
    title: str = "Training",
) -> Outcome:
    """Train on the objective's device, and leave it at its best epoch, in evaluation mode."""
    checkpoints = checkpoints or Checkpoints()
    saved = checkpoints.next_loop()
    if saved and "optimiser" not in saved:  # the stage was finished
        objective.eval().load_state_dict(saved["weights"])
        return Outcome(**saved["outcome"])
    options = f"--token-budget or {schedule.batch_option}"
    with explaining_out_of_memory(options), keeping_freed_memory():
        loop = _Loop(objective, schedule)
        if saved:
            loop.restore(saved)
        del saved  # as large as the model and its optimiser
        outcome = loop.run(checkpoints, title)
    checkpoints.save({"weights": objective.state_dict(), "outcome": asdict(outcome)})
    return outcome


class _Loop:
    """All randomness is seeded from the step's number, so a checkpoint needs no generator."""

    def __init__(self, objective: Objective, schedule: Schedule) -> None:
        self.objective = objective
        self.schedule = schedule
        self.device = next(objective.parameters()).device
        self.accelerator = Accelerator(device_placement=False)
        self.optimiser = self.accelerator.prepare(_optimiser(objective, schedule))
        self.steps_per_epoch = math.ceil(objective.n_examples / schedule.batch_size)
        self.outcome = Outcome()
        self.step = 0
        self.losses: list[float] = []  # of the epoch under way
        self.best_weights: dict[str, Any] | None = None
        self.started = monotonic()

    def run(self, checkpoints: Checkpoints, title: str) -> Outcome:
        if self.schedule.start_competes and self.step == 0:
            self._validate(epoch=0)
        with progress(title, self.schedule.epochs * self.steps_per_epoch - self.step) as bar:
            for epoch in range(self.outcome.epochs + 1, self.schedule.epochs + 1):
                self._train_epoch(epoch, checkpoints, bar)
                figures = {"train_loss": self._mean_loss(), **self._validate(epoch)}
                for name, value in figures.items():
                    self.outcome.history.setdefault(name, []).append(value)
                self.losses = []
                if epoch < self.schedule.epochs:
                    checkpoints.offer(self._state)
        if self.outcome.best_epoch < self.outcome.epochs and self.best_weights:
            self.objective.load_state_dict(self.best_weights)
        self.objective.eval()
        self.outcome.seconds = monotonic() - self.started
        return self.outcome

    def _train_epoch(self, epoch: int, checkpoints: Checkpoints, bar: Progress) -> None:
        seed, size = self.schedule.seed, self.schedule.batch_size
        done = self.step - (epoch - 1) * self.steps_per_epoch
        if done == 0:
            with torch.no_grad(), seeded(seed, _PREPARE, epoch, device=self.device):
                self.objective.eval().before_epoch(epoch)
        self.objective.train()
        order = np.random.default_rng([seed, _SHUFFLE, epoch]).permutation(
            self.objective.n_examples
        )
        for start in range(done * size, len(order), size):
            with torch.enable_grad(), seeded(seed, _STEP, self.step, device=self.device):
                self._update(order[start : start + size], epoch)
            self.step += 1
            checkpoints.offer(self._state)
            latest = {name: values[-1] for name, values in self.outcome.history.items() if values}
            latest["train_loss"] = self._mean_loss()
            bar.advance(1, epoch=f"{epoch}/{self.schedule.epochs}", **latest)

    def _mean_loss(self) -> float:
        return sum(self.losses) / max(len(self.losses), 1)

    def _update(self, rows: np.ndarray, epoch: int) -> None:
        loss = self.objective.loss(rows)
        if loss is None:
            return
        self.losses.append(self._finite(loss.item(), "the loss", epoch))
        self.accelerator.backward(loss)
        average_gradients(self.objective.parameters())
        if self.schedule.max_gradient_norm is not None:
            parameters = self.objective.parameters()
            self.accelerator.clip_grad_norm_(parameters, self.schedule.max_gradient_norm)
        factor = self.schedule.rate_factor(self.step, self.steps_per_epoch)
        for group in self.optimiser.param_groups:
            group["lr"] = group["initial_lr"] * factor
        self.optimiser.step()
        self.objective.zero_grad()

    def _validate(self, epoch: int) -> dict[str, float]:
        with torch.no_grad(), seeded(self.schedule.seed, _VALIDATE, epoch, device=self.device):
            measured = self.objective.eval().validate()
        figures = {name: self._finite(float(v), name, epoch) for name, v in measured.items()}
        best, score = self.outcome.best, self.objective.score
        if not (figures and best) or score(figures) > score(best):
            self.outcome.best_epoch, self.outcome.best = epoch, figures
            self.best_weights = None
            if figures and epoch < self.schedule.epochs:
                self.best_weights = deepcopy(self.objective.state_dict())
        return figures

    def _finite(self, value: float, name: str, epoch: int) -> float:
        if not math.isfinite(value):
            raise InputError(
                f"Training stopped in epoch {epoch}: {name.replace('_', ' ')} is not finite. "
                f"Lower {self.schedule.rate_option}."
            )
        return value

    def _state(self) -> dict[str, Any]:
        self.outcome.seconds = monotonic() - self.started
        return {
            "weights": self.objective.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "best_weights": self.best_weights,
            "outcome": asdict(self.outcome),
            "step": self.step,
            "losses": self.losses,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.objective.load_state_dict(state["weights"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.best_weights = state["best_weights"]
        self.outcome = Outcome(**state["outcome"])
        self.step, self.losses = state["step"], state["losses"]
        self.started -= self.outcome.seconds


def _optimiser(objective: Objective, schedule: Schedule) -> torch.optim.Optimizer:
    """Decay only matrices, and no embeddings: a word that is never seen keeps its vector."""
    embeddings = {m.weight for m in objective.modules() if isinstance(m, nn.Embedding)}
    groups = []
    for parameters, rate in objective.parameter_groups():
        by_decay: dict[float, list[nn.Parameter]] = {}
        for parameter in parameters:
            decays = parameter.ndim > 1 and parameter not in embeddings
            by_decay.setdefault(schedule.weight_decay * decays, []).append(parameter)
        groups += [
            {"params": members, "lr": rate, "initial_lr": rate, "weight_decay": decay}
            for decay, members in by_decay.items()
        ]
    kind = torch.optim.SGD if schedule.optimiser == "sgd" else torch.optim.AdamW
    return kind(groups, fused=True)
