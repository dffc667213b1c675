"""How an encoder is trained. Nothing heavy may be imported."""

from dataclasses import dataclass
from typing import Literal

from ..config import Config, option

TOKEN_BUDGET = 8192
PRECISIONS = ("auto", "bf16", "fp32")


@dataclass(frozen=True, kw_only=True)
class EncoderConfig(Config):
    """What every paper that runs an encoder can set."""

    token_budget: int = option(
        TOKEN_BUDGET, "Most tokens held in memory at once; lower it to save memory.", at_least=1
    )
    precision: str = option(
        "auto", "The encoder's arithmetic; auto is bf16 where it is native.", choices=PRECISIONS
    )


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """One stage of training. The learning rates themselves belong to the objective."""

    epochs: int
    batch_size: int
    seed: int = 0
    warm_up: float = 0.0  # share of the steps over which the rates rise from zero
    decay: Literal["constant", "linear"] = "constant"
    drop_after_epoch: int | None = None  # later epochs run at a tenth of the rates
    optimiser: Literal["adamw", "sgd"] = "adamw"
    weight_decay: float = 0.0  # AdamW's, on matrices other than embeddings
    max_gradient_norm: float | None = None
    start_competes: bool = False  # whether the starting weights can be chosen, as epoch 0
    rate_option: str = "--learning-rate"  # what to lower if the loss is not finite
    batch_option: str = "--batch-size"  # and if memory runs out

    def rate_factor(self, step: int, steps_per_epoch: int) -> float:
        """Give the share of the full learning rates for a step, counted from 0."""
        total = self.epochs * steps_per_epoch
        rising = int(self.warm_up * total)
        if step < rising:
            factor = (step + 1) / (rising + 1)
        else:
            factor = (total - step) / (total - rising) if self.decay == "linear" else 1.0
        if self.drop_after_epoch is not None and step >= self.drop_after_epoch * steps_per_epoch:
            return factor / 10
        return factor
