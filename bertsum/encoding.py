"""Loading an encoder, and setting it up for training or for a series of documents."""

import re
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from ..common.encoder.encoder import Encoder
from ..common.encoder.language import MOST_UNREAD, unread_share
from ..common.encoder.tokens import Tokens
from ..common.training.memory import explaining_out_of_memory
from ..common.training.seeding import seeded
from .config import BertSumConfig


def new_encoder(name: str, config: BertSumConfig) -> Encoder:
    """Load an encoder to train, with as many positions as the config asks for."""
    encoder = Encoder.configured(name, config)
    if not config.pretrained:
        with seeded(config.seed):
            blank = type(encoder.model)(encoder.model.config)
        encoder.model.load_state_dict(blank.state_dict(), strict=False)  # ours has no pooler
    encoder.lengthen(config.max_length)
    return encoder


def can_read(encoder: Encoder, sentences: Sequence[str]) -> bool:
    is_ascii = all(map(str.isascii, sentences))
    return is_ascii or unread_share(encoder.tokenizer, sentences)[0] <= MOST_UNREAD


@contextmanager
def inference(device: torch.device) -> Generator[None]:
    """Documents go through one at a time, since in bf16 the others would change their rounding.

    An outer autocast block keeps the bf16 copies of the weights from one document to the next.
    """
    with (
        torch.no_grad(),
        torch.autocast(device.type, enabled=False),
        explaining_out_of_memory("--token-budget"),
    ):
        yield


@contextmanager
def trainable(
    encoder: Encoder, ids: Iterable[np.ndarray], config: BertSumConfig
) -> Generator[None]:
    """Within the block, only the upper layers, these tokens' rows and new positions can change."""
    frozen = _lower_parameters(encoder, int(config.frozen_share * encoder.n_layers))
    dropouts = {m: m.p for m in encoder.modules() if isinstance(m, nn.Dropout)}
    used = np.zeros(len(encoder.tokenizer), bool)
    for each in ids:
        used[each] = True
    for parameter in frozen:
        parameter.requires_grad_(False)
    for module in dropouts if not config.encoder_dropout else ():
        module.p = 0.0
    try:
        with encoder.training_on(Tokens(np.flatnonzero(used), np.array([0, used.sum()]))):
            yield
    finally:
        encoder.requires_grad_(True)
        for module, rate in dropouts.items():
            module.p = rate


def _lower_parameters(encoder: Encoder, n_layers: int) -> list[nn.Parameter]:
    """Give those of the embeddings and the first layers, or none if no layer is asked for."""
    found = []
    for name, parameter in encoder.model.named_parameters():
        if "position_embeddings" in name and torch.equal(parameter[-1], parameter[-2]):
            continue  # lengthened with copies of its last row, which say nothing until trained
        layer = re.search(r"\blayers?\.(\d+)\.", name)
        if int(layer[1]) < n_layers if layer else n_layers and name.startswith("embeddings"):
            found.append(parameter)
    return found
