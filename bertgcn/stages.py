"""What each stage of training minimises: the encoder alone, then encoder and graph together."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.classify.task import UNLABELLED, Fold, Labelled
from ..common.encoder.encoder import Encoder
from ..common.encoder.tokens import Tokens
from ..common.training.objective import Objective, ParameterGroup
from .config import BertGCNConfig
from .memory_bank import MemoryBank
from .network import mixture

GAIN_RATE_FACTOR = 10  # a word's gain is updated only by the batches that hold the word
PROBE_C = 30  # as in scikit-learn's logistic regression, on vectors of a total variance of 1


class EncoderBranch(nn.Module):
    """The encoder, with a linear head on its vector of a text."""

    def __init__(self, encoder: Encoder, n_classes: int, pooling: str) -> None:
        super().__init__()
        self.encoder, self._pooling = encoder, "mean" if pooling == "mean" else "first"
        self.head = nn.Linear(encoder.width, n_classes)

    def forward(self, tokens: Tokens, rows: np.ndarray) -> Tensor:
        return self.encoder.pooled(tokens, rows, self._pooling)  # pyright: ignore

    def encode(self, tokens: Tokens, rows: np.ndarray | None = None) -> Tensor:
        """Give vectors without dropout or gradient."""
        return self.encoder.encode(tokens, self._pooling, rows=rows)  # pyright: ignore

    def probe(self, tokens: Tokens, train: Labelled) -> None:
        """Fit the head alone, so that a random one does not disturb the encoder at first."""
        vectors = self.encode(tokens, train.rows).cpu().double()
        # Uncentred or in float32, the search ends short of the optimum, wherever rounding leads.
        mean, labels = vectors.mean(dim=0), torch.as_tensor(train.labels)
        vectors = (vectors - mean) / (scale := vectors.var(dim=0).sum().sqrt().clamp(min=1e-9))
        weight, bias = (torch.zeros(p.shape, dtype=vectors.dtype) for p in self.head.parameters())
        optimiser = torch.optim.LBFGS(
            [weight.requires_grad_(), bias.requires_grad_()],
            max_iter=100,
            history_size=10,
            line_search_fn="strong_wolfe",
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            value = functional.cross_entropy(functional.linear(vectors, weight, bias), labels)
            value = value + weight.square().sum() / (2 * PROBE_C * len(labels))
            value.backward()
            return value.detach()

        optimiser.step(loss)
        self.head.load_state_dict({"weight": weight / scale, "bias": bias - weight @ mean / scale})


def measure(logits: Tensor, validation: Labelled) -> Mapping[str, float]:
    if not len(validation.rows):
        return {}
    labels = torch.as_tensor(validation.labels, device=logits.device)
    return {
        "validation_loss": functional.cross_entropy(logits, labels).item(),
        "validation_accuracy": (logits.argmax(dim=1) == labels).sum().item() / len(labels),
    }


class FineTuning(Objective):
    """Stage 1: cross-entropy of the head."""

    def __init__(self, branch: EncoderBranch, tokens: Tokens, fold: Fold, rate: float) -> None:
        super().__init__()
        self.branch, self._tokens, self._fold, self._rate = branch, tokens, fold, rate
        self.n_examples = len(fold.train.rows)

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        return [(self.branch.parameters(), self._rate)]

    def loss(self, rows: np.ndarray) -> Tensor:
        train = self._fold.train
        logits = self.branch.head(self.branch(self._tokens, train.rows[rows]))
        labels = torch.as_tensor(train.labels[rows], device=logits.device)
        return functional.cross_entropy(logits, labels)

    def validate(self) -> Mapping[str, float]:
        vectors = self.branch.encode(self._tokens, self._fold.validation.rows)
        return measure(self.branch.head(vectors), self._fold.validation)


def _graph_groups(bank: MemoryBank, rate: float, config: BertGCNConfig) -> list[ParameterGroup]:
    """The gains keep to stage 2's rate. At the warm-up's they would memorise the training texts."""
    network = bank.network
    groups: list[ParameterGroup] = [(layer.parameters(), rate) for layer in network.layers]
    if network.gains:
        groups.append((network.gains.parameters(), GAIN_RATE_FACTOR * config.graph_rate))
    return groups


class GraphAlone(Objective):
    """Between the stages, on request: the graph branch on the bank as it is, with no encoding.

    It is validated in the mixture, since a confident but weaker graph would outvote the head.
    """

    def __init__(
        self, bank: MemoryBank, head_logits: Tensor, fold: Fold, config: BertGCNConfig
    ) -> None:
        super().__init__()
        self.bank, self._fold, self._config = bank, fold, config
        self._head_logits = head_logits[fold.validation.rows]
        # With n-grams the branches are weighed anew, so the graph need only be good by itself.
        self._lambda = 1 if config.ngrams else config.lambda_
        self.n_examples = len(fold.train.rows)

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        return _graph_groups(self.bank, self._config.graph_alone_rate, self._config)

    def loss(self, rows: np.ndarray) -> Tensor:
        documents, labels = self._fold.train.rows[rows], self._fold.train.labels[rows]
        logits = self.bank(documents, self.bank.vectors[documents])
        return functional.cross_entropy(logits, torch.as_tensor(labels, device=logits.device))

    def validate(self) -> Mapping[str, float]:
        validation = self._fold.validation
        log_z = mixture(self.bank.logits(validation.rows), self._head_logits, self._lambda)
        return measure(log_z, validation)


class JointTraining(Objective):
    """Stage 2: −ln Z of the batch's training documents. The others still enter the bank."""

    def __init__(
        self,
        branch: EncoderBranch,
        bank: MemoryBank,
        tokens: Tokens,
        fold: Fold,
        config: BertGCNConfig,
        after_refill: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.branch, self.bank, self._after_refill = branch, bank, after_refill
        self._tokens, self._validation, self._config = tokens, fold.validation, config
        self._labels = np.full(len(tokens), UNLABELLED)
        self._labels[fold.train.rows] = fold.train.labels
        self._batched = np.arange(len(tokens)) if config.batch_unlabelled else fold.train.rows
        self.n_examples = len(self._batched)
        self.has_begun = nn.Buffer(torch.tensor(False))  # a buffer, so that checkpoints keep it

    def parameter_groups(self) -> Sequence[ParameterGroup]:
        encoder = self.branch.parameters(), self._config.encoder_rate
        return [encoder, *_graph_groups(self.bank, self._config.graph_rate, self._config)]

    def loss(self, rows: np.ndarray) -> Tensor | None:
        self.has_begun.fill_(True)
        documents = self._batched[rows]
        labels = self._labels[documents]
        has_label = bool((labels != UNLABELLED).any())
        with torch.set_grad_enabled(has_label):
            vectors = self.branch(self._tokens, documents)
            log_z = self._mix(self.bank(documents, vectors), vectors)
        targets = torch.as_tensor(labels, device=log_z.device)
        return functional.nll_loss(log_z, targets, ignore_index=UNLABELLED) if has_label else None

    def validate(self) -> Mapping[str, float]:
        if self.has_begun:  # the rows written in training hold dropout's noise, and older weights
            self.bank.refill(self.branch.encode(self._tokens))
            if self._after_refill:
                self._after_refill()
        vectors = self.bank.vectors[self._validation.rows]
        answers = [self._mix(self.bank.logits(self._validation.rows), vectors)]
        if not self.has_begun:  # an epoch must beat the encoder alone too
            answers.append(self.branch.head(vectors))
        figures = (measure(each, self._validation) for each in answers)
        return max(figures, key=lambda each: each.get("validation_accuracy", 0))

    def _mix(self, graph_logits: Tensor, vectors: Tensor) -> Tensor:
        return mixture(graph_logits, self.branch.head(vectors), self._config.lambda_)
