"""The two losses that teach an encoder the old relations."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from ...common.training.objective import Objective, ParameterGroup
from ..config import CNN, SnowballConfig
from ..data.labelled import Labelled
from ..data.old import OldRelations, first_of_each
from ..rsn import Siamese, draw_batch, pairs_of
from .base import InstanceEncoder

VALIDATION_BATCHES = 2000
SMALL_VALIDATION = 16  # sentences of each relation, where no checkpoint is to be chosen
SHARED_HEAD_RATE = 1e-3


def classifier_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The batch mean of sum_c (y_c + 1/N) * BCE(p_c, y_c), for N old relations."""
    targets = one_hot(labels, logits.shape[1]).to(logits.dtype)
    losses = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return ((targets + 1 / logits.shape[1]) * losses).sum(dim=1).mean()


class Pretraining(Objective):
    """Trains the classifier on batches of rows or, given `steps` an epoch, the Siamese network.

    With `config.pretraining` "shared", the Siamese network's batches serve both losses.
    """

    def __init__(
        self,
        encoder: InstanceEncoder,
        old: OldRelations,
        config: SnowballConfig,
        steps: int | None = None,
    ) -> None:
        super().__init__()
        self.encoder, self._config = encoder, config
        self._shared = config.pretraining == "shared"
        self._compares, self._classifies = steps is not None, steps is None or self._shared
        self.n_examples = steps or len(old.part_a)
        self.windows = encoder.windows(old.part_a.instances)
        self._relations = old.relations
        self._labels = self._numbers(old.part_a)
        self._groups = list(old.part_a.groups().values())
        self._part_b = first_of_each(old.part_b, SMALL_VALIDATION if self._shared else None)

        self.dropout = nn.Dropout(0.5 if config.encoder == CNN else 0.1)
        self.classifier = nn.Linear(encoder.width, len(self._relations))
        self.distance = nn.Linear(encoder.width, 1)
        if self._shared:  # a short schedule has no time to learn that far apart means unlike
            start = Siamese.untrained(encoder.encode(first_of_each(old.part_a, 2).instances))
            self.distance.weight.data[0] = torch.from_numpy(start.weights)
            self.distance.bias.data[0] = start.bias
        self.to(encoder.device)

    def siamese(self) -> Siamese:
        return Siamese(self.distance.weight.detach()[0].cpu().numpy(), self.distance.bias.item())

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        rate = self._config.pretrain_rate
        heads = [*self.classifier.parameters(), *self.distance.parameters()]
        head_rate = max(rate, SHARED_HEAD_RATE) if self._shared else rate
        return [(self.encoder.parameters(), rate), (heads, head_rate)]

    def loss(self, rows: np.ndarray) -> Tensor:
        losses = []
        if self._compares:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))  # the loop seeds torch
            batch = draw_batch(self._groups, self._config.pair_batch_size, rng)
            rows = batch.ravel()
            vectors = self.encoder(self.windows, rows)
            places = np.arange(batch.size).reshape(batch.shape)
            losses.append(binary_cross_entropy_with_logits(*self._pair_logits(vectors, places)))
        else:
            vectors = self.encoder(self.windows, rows)
        if self._classifies:
            logits = self.classifier(self.dropout(vectors))
            losses.append(classifier_loss(logits, self._labels[rows].to(logits.device)))
        return torch.stack(losses).sum()

    def validate(self) -> Mapping[str, float]:
        """Give accuracy on part B, and the precision at 0.5 on pairs from it."""
        figures, groups = {}, list(self._part_b.groups().values())
        if len(groups) < 2:
            return figures
        encoded = self.encoder.encode(self._part_b.instances)
        vectors = torch.from_numpy(encoded).float().to(self.encoder.device)
        if self._compares:
            rng, size = np.random.default_rng(0), self._config.pair_batch_size
            n_right = n_accepted = 0
            for _ in range(VALIDATION_BATCHES):
                logits, alike = self._pair_logits(vectors, draw_batch(groups, size, rng))
                n_right += int(alike[logits > 0].sum())
                n_accepted += int((logits > 0).sum())
            figures["pair_precision"] = n_right / max(n_accepted, 1)
        if self._classifies:
            right = self.classifier(vectors).argmax(dim=1).cpu() == self._numbers(self._part_b)
            figures["validation_accuracy"] = right.float().mean().item()
        return figures

    def score(self, figures: Mapping[str, float]) -> float:
        return figures["validation_accuracy" if self._classifies else "pair_precision"]

    def _pair_logits(self, vectors: Tensor, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        first, second, alike = (torch.as_tensor(x, device=vectors.device) for x in pairs_of(batch))
        squares = (vectors[first] - vectors[second]).square()
        return self.distance(self.dropout(squares))[:, 0], alike

    def _numbers(self, rows: Labelled) -> Tensor:
        number_of = {relation: number for number, relation in enumerate(self._relations)}
        return torch.tensor([number_of[relation] for relation in rows.relations])
