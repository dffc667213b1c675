"""Fine-tuning a classifier with transformers' `Trainer`, and with this project's loop.

Each function gives real tokens a second, padding aside, over one epoch of the texts, after one
epoch of warming up. For N steps, give N × `batch_size` texts. A whole epoch is timed because
batches that are grouped by length differ in cost. Loading and tokenising are left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from ...common.encoder.encoder import Encoder
from ...common.encoder.pretrained import quiet
from ...common.encoder.tokens import Tokens
from ...common.training.config import Schedule
from ...common.training.device import choose_device
from ...common.training.loop import train
from ...common.training.objective import Objective, ParameterGroup
from ...common.training.precision import uses_bf16

LEARNING_RATE = 5e-5  # Trainer's default


@dataclass(frozen=True, kw_only=True)
class Job:
    """The work that every contestant does."""

    encoder: str
    texts: Sequence[str]
    labels: Sequence[int]
    batch_size: int = 32
    max_length: int = 128
    device: str = "cpu"


def default_trainer(job: Job) -> float:
    """Change nothing: float32, and random batches of 8, padded to their longest."""
    return _trainer(job, {})


def tuned_trainer(job: Job) -> float:
    """Use bf16, batches grouped by length and fused Adam. On processors, eager beats sdpa."""
    settings = {
        "per_device_train_batch_size": job.batch_size,
        "bf16": uses_bf16("auto", choose_device(job.device)),
        "train_sampling_strategy": "group_by_length",
        "optim": "adamw_torch_fused",
    }
    return _trainer(job, settings, attn_implementation="eager" if job.device == "cpu" else "sdpa")


def ours(job: Job) -> float:
    """Use random batches, with the clipping and the schedule that `Trainer` has."""
    encoder = Encoder.load(job.encoder)
    tokens = encoder.tokenise(job.texts, job.max_length)
    objective = _Classifier(encoder, tokens, job).to(choose_device(job.device))
    schedule = Schedule(epochs=2, batch_size=job.batch_size, decay="linear", max_gradient_norm=1.0)
    with encoder.training_on(tokens):
        train(objective, schedule)
    return len(tokens.ids) / objective.timer.seconds


class _EpochTimer(TrainerCallback):
    def __init__(self) -> None:
        self._started = self.seconds = 0.0

    def on_epoch_begin(self, *_: Any, **__: Any) -> None:
        self._started = perf_counter()

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        self.seconds = perf_counter() - self._started


def _trainer(job: Job, settings: dict[str, Any], **model_settings: Any) -> float:
    with quiet(), TemporaryDirectory() as folder:
        tokenizer = AutoTokenizer.from_pretrained(job.encoder)
        model = AutoModelForSequenceClassification.from_pretrained(
            job.encoder, num_labels=int(max(job.labels)) + 1, **model_settings
        )
        ids = tokenizer(list(job.texts), truncation=True, max_length=job.max_length)["input_ids"]
        rows: Any = [
            {"input_ids": i, "label": int(y)} for i, y in zip(ids, job.labels, strict=True)
        ]
        arguments = TrainingArguments(
            folder,
            num_train_epochs=2,
            use_cpu=choose_device(job.device).type == "cpu",
            save_strategy="no",
            disable_tqdm=True,
            **settings,
        )
        timer = _EpochTimer()
        trainer = Trainer(
            model, arguments, train_dataset=rows, processing_class=tokenizer, callbacks=[timer]
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    return sum(map(len, ids)) / timer.seconds


class _Classifier(Objective):
    def __init__(self, encoder: Encoder, tokens: Tokens, job: Job) -> None:
        super().__init__()
        self.encoder = encoder
        self.tokens = tokens
        self.n_examples = len(tokens)
        self.labels = nn.Buffer(torch.tensor(job.labels).long(), persistent=False)
        self.head = nn.Linear(encoder.width, int(max(job.labels)) + 1)
        self.timer = _EpochTimer()

    def parameter_groups(self) -> list[ParameterGroup]:
        return [(self.parameters(), LEARNING_RATE)]

    def loss(self, rows: np.ndarray) -> Tensor:
        return cross_entropy(self.head(self.encoder.pooled(self.tokens, rows)), self.labels[rows])

    def before_epoch(self, epoch: int) -> None:
        self.timer.on_epoch_begin()

    def validate(self) -> dict[str, float]:
        self.timer.on_epoch_end()
        return {}
