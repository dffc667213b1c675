"""Full-batch training: one step on the whole graph is one epoch."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..common.classify.task import Fold
from ..common.errors import InputError
from ..common.graph.propagation import Propagator
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.memory import keeping_freed_memory
from ..common.training.progress import progress
from .adam import Adam
from .config import TextGCNConfig
from .gcn import GCN, Readout

type History = dict[str, list[float]]


def should_stop(validation_losses: Sequence[float], patience: int) -> bool:
    """The authors' rule: the latest loss exceeds the mean of the `patience` before it."""
    if len(validation_losses) < patience + 2:
        return False
    return validation_losses[-1] > fmean(validation_losses[-patience - 1 : -1])


class Trainer:
    """A new GCN with its optimiser. `history` gains an entry with each epoch."""

    def __init__(
        self,
        adjacency: csr_array,
        n_classes: int,
        fold: Fold,
        config: TextGCNConfig,
    ) -> None:
        device = choose_device(config.device)
        generator = torch.Generator(device).manual_seed(config.seed)
        self.config = config
        self.model = GCN(Propagator.of_symmetric(adjacency, device), n_classes, config, generator)
        self.optimiser = Adam(list(self.model.weights), config.learning_rate, config.weight_decay)
        self._train, self._validation = (
            (Readout.of(part.rows, adjacency, device), torch.as_tensor(part.labels, device=device))
            for part in (fold.train, fold.validation)
        )
        self.history: History = {"train_loss": [], "validation_loss": [], "validation_accuracy": []}
        self.best_validation_logits = np.empty((0, n_classes), np.float32)
        self._next_states: Tensor | None = None
        self._random_state = generator.get_state()

    @property
    def epochs(self) -> int:
        return len(self.history["train_loss"])

    def fit(self, checkpoints: Checkpoints, title: str = "Training") -> None:
        """Train until the stopping rule or the bound on epochs says to stop."""
        if state := checkpoints.next_loop():
            self._restore(state)
        losses = self.history["validation_loss"]
        with keeping_freed_memory(), progress(title, self.config.epochs - self.epochs) as bar:
            while self.epochs < self.config.epochs and not should_stop(
                losses, self.config.patience
            ):
                self.epoch()
                checkpoints.offer(self._state)
                bar.advance(1, **{name: each[-1] for name, each in self.history.items() if each})
        self._next_states = None

    def epoch(self) -> None:
        """Take one step on the mean cross-entropy of the training documents (Eq. 8); validate."""
        states = self._next_states if self._next_states is not None else self.model.first_layer()[0]
        readout, labels = self._train
        loss = cross_entropy(self.model(states, readout, dropout=True), labels)
        self._log("train_loss", loss)
        loss.backward()
        self.optimiser.step()

        self._random_state = self.model.generator.get_state()
        self._next_states, without_dropout = self.model.first_layer()
        if len(self._validation[1]):
            self._validate(without_dropout)

    @torch.no_grad()
    def _validate(self, states: Tensor) -> None:
        readout, labels = self._validation
        logits = self.model(states, readout, dropout=False)
        self._log("validation_loss", cross_entropy(logits, labels))
        self._log("validation_accuracy", (logits.argmax(dim=1) == labels).float().mean())
        if self.history["validation_loss"][-1] == min(self.history["validation_loss"]):
            self.best_validation_logits = logits.cpu().numpy()

    def _log(self, name: str, value: Tensor) -> None:
        self.history[name].append(value.item())
        if not math.isfinite(self.history[name][-1]):
            raise InputError(
                f"Training stopped at epoch {self.epochs}: the loss is not finite. "
                f"Lower --learning-rate (it is {self.config.learning_rate:g})."
            )

    def _state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self.optimiser.state,
            "random": self._random_state,  # from before the next step's dropout was drawn
            "history": self.history,
            "logits": torch.from_numpy(self.best_validation_logits),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load(state["optimiser"])
        self.model.generator.set_state(state["random"])
        self.history = state["history"]
        self.best_validation_logits = state["logits"].numpy()
