"""Pre-training on the old relations, which is done once and then read from the cache."""

import math
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from ...common.errors import InputError
from ...common.runs.store import load_model, save_model
from ...common.training.checkpoints import Checkpoints
from ...common.training.config import Schedule
from ...common.training.progress import note
from ...common.training.ranks import from_first, rank
from ...common.training.seeding import seeded
from ..config import CNN, SnowballConfig
from ..data.old import OldRelations, first_of_each
from ..instances import digest
from ..rsn import Siamese
from ..vectors import as_float32
from .base import InstanceEncoder
from .cache import cache_folder
from .loading import saved_encoder
lazy from ...common.training.loop import train
lazy from .objectives import Pretraining

CLASSIFIER_BATCH_SIZE = 32
STEPS_AN_EPOCH = 2000  # of the Siamese network, between two validations
WARM_UP_STEPS = 300

_SETTINGS = (
    *("seed", "pretraining", "pretrain_epochs", "pretrain_steps", "pair_batch_size"),
    *("pretrain_rate", "epochs"),
)


@dataclass(frozen=True)
class Pretrained:
    """The encoders f and f_s, which may be one, and what the rounds keep of their heads."""

    encoder: InstanceEncoder
    siamese_encoder: InstanceEncoder
    siamese: Siamese
    first_weights: np.ndarray  # where each fit of the classifier starts
    stages: dict[str, Any]


def pretrain(
    encoder: InstanceEncoder, old: OldRelations, config: SnowballConfig, checkpoints: Checkpoints
) -> Pretrained:
    """Train `encoder` on all but the held-out relations, unless the cache has the result."""
    start = deepcopy(list(encoder.parameters())) if config.rewind else []
    pretrained = _trained_once(encoder, old, config, checkpoints)
    is_brief = config.pretraining == "shared" and config.encoder != CNN
    if not (start or is_brief):
        return pretrained
    siamese, sample = pretrained.siamese, first_of_each(old.part_a, 4).instances

    def variances() -> np.ndarray:
        return as_float32(pretrained.siamese_encoder.encode(sample)).var(axis=0)

    before = after = variances()
    if start:
        _rewind(pretrained, start, config.rewind)
        after = variances()
    # After few small batches, noise has made many weights positive, and those rank outliers first.
    weights = siamese.weights.clip(max=0) if is_brief else siamese.weights
    as_trained, now = (abs(float(d)) + 1e-12 for d in (before @ siamese.weights, after @ weights))
    weights = weights * (as_trained / now)  # the mean distance stays, so its thresholds still hold
    return replace(pretrained, siamese=replace(siamese, weights=weights))


def _rewind(pretrained: Pretrained, start: Sequence[Tensor], share: float) -> None:
    """Keep more of what suits relations unlike the old ones (Wortsman et al. 2022)."""
    for encoder in {pretrained.encoder, pretrained.siamese_encoder}:
        for after, before in zip(encoder.parameters(), start, strict=True):
            after.data.lerp_(before.data, share)


def _trained_once(
    encoder: InstanceEncoder, old: OldRelations, config: SnowballConfig, checkpoints: Checkpoints
) -> Pretrained:
    old = old.without(old.held_out(config.held_out))
    content = [repr((digest(part.instances), part.relations)) for part in (old.part_a, old.part_b)]
    settings = repr([getattr(config, name) for name in _SETTINGS])
    folder = cache_folder("pretrained", encoder.fingerprint(), settings, *content)
    cached = None
    with suppress(InputError):  # absent or damaged
        cached = None if rank() else _load(folder, config)
    if from_first(cached is not None):
        return cached or _load(folder, config)
    note(f"Pre-training on {len(old.relations)} old relations. It is done once, and then kept.")
    pretrained = _train(encoder, old, config, checkpoints)
    try:
        if rank() == 0:
            _save(folder, pretrained)
    except InputError as error:
        note(f"The pre-training could not be kept for later runs. {error}")
    return pretrained


def _train(
    encoder: InstanceEncoder, old: OldRelations, config: SnowballConfig, checkpoints: Checkpoints
) -> Pretrained:
    stages = {}

    def stage(name: str, own: InstanceEncoder, epochs: int, steps: int | None) -> Pretraining:
        with seeded(config.seed, len(stages)):
            objective = Pretraining(own, old, config, steps)
        batch_size = 1 if steps else CLASSIFIER_BATCH_SIZE
        schedule = _schedule(config, epochs, batch_size, objective.n_examples)
        with own.training_on(objective.windows):
            outcome = train(objective, schedule, checkpoints, f"Pre-training ({name})")
        n_steps = epochs * math.ceil(objective.n_examples / batch_size)
        stages[name] = {"steps": n_steps, "best_epoch": outcome.best_epoch, **outcome.best}
        return objective

    a_pass = math.ceil(len(old.part_a) / config.pair_batch_size)
    passes = config.bounded(config.pretrain_epochs)
    if config.pretraining == "shared":
        steps = min(config.pretrain_steps, passes * a_pass)
        classifying = comparing = stage("shared", encoder, 1, steps)
    else:
        second = deepcopy(encoder)
        classifying = stage("classifier", encoder, passes, None)
        steps = min(config.pretrain_steps, (config.epochs or config.pretrain_steps) * a_pass)
        epochs = math.ceil(steps / STEPS_AN_EPOCH)
        comparing = stage("siamese", second, epochs, steps // epochs)
    first_weights = classifying.classifier.weight.detach().mean(dim=0).cpu().numpy() / 1000
    return Pretrained(encoder, comparing.encoder, comparing.siamese(), first_weights, stages)


def _schedule(config: SnowballConfig, epochs: int, batch_size: int, n_examples: int) -> Schedule:
    shape: dict[str, Any] = {"warm_up": 0.1, "decay": "linear", "max_gradient_norm": 1.0}
    if config.pretraining == "separate":
        n_steps = epochs * math.ceil(n_examples / batch_size)
        shape = {"warm_up": min(WARM_UP_STEPS / n_steps, 0.5), "weight_decay": 0.01}
        if config.encoder == CNN:
            shape |= {"optimiser": "sgd", "weight_decay": 1e-5}
    return Schedule(
        epochs=epochs,
        batch_size=batch_size,
        seed=config.seed,
        rate_option="--pretrain-rate",
        **shape,
    )


def _save(folder: Path, pretrained: Pretrained) -> None:
    def write_encoders(staging: Path) -> None:
        pretrained.encoder.save(staging / "encoder")
        if pretrained.siamese_encoder is not pretrained.encoder:
            pretrained.siamese_encoder.save(staging / "siamese")

    description = {
        "encoder": pretrained.encoder.settings,
        "siamese_bias": pretrained.siamese.bias,
        "stages": pretrained.stages,
    }
    arrays = {"siamese": pretrained.siamese.weights, "first_weights": pretrained.first_weights}
    save_model(folder, "snowball-pretraining", description, arrays, write_extras=write_encoders)


def _load(folder: Path, config: SnowballConfig) -> Pretrained:
    saved = load_model(folder)
    described, arrays = saved.description, saved.arrays
    encoder = second = saved_encoder(folder / "encoder", described["encoder"], config)
    if config.pretraining == "separate":
        second = saved_encoder(folder / "siamese", described["encoder"], config)
    siamese = Siamese(arrays["siamese"], described["siamese_bias"])
    return Pretrained(encoder, second, siamese, arrays["first_weights"], described["stages"])
