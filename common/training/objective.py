"""What a paper gives the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from torch import Tensor, nn

type ParameterGroup = tuple[Iterable[nn.Parameter], float]


class Objective(nn.Module, ABC):
    """A model with its data and its loss.

    Whatever changes during training, such as a memory bank, must be in `state_dict()`: that is
    what a checkpoint holds, and what is put back from the best epoch.
    """

    n_examples: int

    @abstractmethod
    def parameter_groups(self) -> Sequence[ParameterGroup]:
        """Pair the parameters with their learning rates."""

    @abstractmethod
    def loss(self, rows: np.ndarray) -> Tensor | None:
        """Give the mean loss of these examples, or None to skip the update."""

    def before_epoch(self, epoch: int) -> None:
        """Prepare for an epoch, counted from 1. Runs in evaluation mode, without gradients."""

    def validate(self) -> Mapping[str, float]:
        """Measure after an epoch, in the same mode. With no figures, the last epoch is kept."""
        return {}

    def score(self, figures: Mapping[str, float]) -> float:
        """Rank an epoch by what `validate` gave; higher is better."""
        return figures["validation_accuracy"]
