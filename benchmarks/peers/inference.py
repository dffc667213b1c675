"""Encoding texts with sentence-transformers."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sentence_transformers import SentenceTransformer  # pyright: ignore[reportMissingImports]

from ...common.encoder.pretrained import quiet


def sentence_transformer(name: str, *, bf16: bool) -> Callable[[Sequence[str]], np.ndarray]:
    """At its defaults, it sorts the texts by length, and pads batches of 32."""
    with quiet():
        model = SentenceTransformer(name, device="cpu")
    if bf16:
        model.to(torch.bfloat16)
    return lambda texts: np.asarray(model.encode(list(texts)), np.float32)
