"""Making an encoder as the settings ask, and reading a saved one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...common.encoder.encoder import Encoder
from ...common.encoder.language import default_encoder
from ...common.encoder.names import SMALL_MULTILINGUAL
from ...common.training.device import choose_device
from ...common.training.seeding import seeded
from ..config import CNN, SnowballConfig
from .base import InstanceEncoder
from .bert import BertEncoder, add_markers, keep_layers
from .cnn import CnnEncoder


def encoder_name(config: SnowballConfig, examples: Sequence[str], corpus: Sequence[str]) -> str:
    """For "auto", go by the corpus and by most examples: a foreign name in one decides nothing."""
    if config.encoder != "auto":
        return config.encoder
    n_foreign = sum(default_encoder([text]) == SMALL_MULTILINGUAL for text in examples)
    is_foreign = n_foreign > len(examples) / 2 and default_encoder(examples) == SMALL_MULTILINGUAL
    return SMALL_MULTILINGUAL if is_foreign else default_encoder(corpus)


def new_encoder(config: SnowballConfig, *texts: Sequence[str]) -> InstanceEncoder:
    """Load the encoder before any pre-training, refusing one that cannot read some of `texts`."""
    reading = {"max_length": config.max_length, "mask_names": config.mask_names}
    with seeded(config.seed):
        if config.encoder == CNN:
            encoder = reader = CnnEncoder.from_vectors(str(config.vectors), **reading)
        else:
            reader = Encoder.configured(config.encoder, config)
            markers = config.pretraining != "frozen"
            keep_layers(reader, max(round(config.depth * reader.n_layers), 1))
            if markers:
                add_markers(reader)
            encoder = BertEncoder(reader, markers=markers, pooling=config.pooling, **reading)
    for group in texts:
        reader.check_reads(group)
    return encoder.to(choose_device(config.device))


def saved_encoder(
    folder: Path, settings: dict[str, Any], config: SnowballConfig
) -> InstanceEncoder:
    with seeded(0):  # leaves the caller's random state alone
        if config.encoder == CNN:
            encoder = CnnEncoder.load(folder, **settings)
        else:
            encoder = BertEncoder(Encoder.configured(folder, config), **settings)
    return encoder.to(choose_device(config.device))
