"""BertSumExt: an encoder's vector for each sentence, and a head that scores them."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..common.encoder.encoder import Encoder
from ..common.encoder.passes import means_of
from .config import BertSumConfig
from .cues import CueModel, cues_of
from .heads import make_head
from .inputs import Passage, Reading, as_tokens, read_start, read_whole, visible


class Extractor(nn.Module):
    """With `config.cues`, the head adds to the cue model's logits, and begins by adding nothing."""

    def __init__(self, encoder: Encoder, config: BertSumConfig) -> None:
        super().__init__()
        self.encoder, self.config = encoder, config
        self.head = make_head(encoder.width, config)
        self.cue_model = CueModel() if config.cues else None
        if config.segments:
            encoder.add_second_segment()
        if config.cues:
            nn.init.zeros_(self.head.output.weight)
            nn.init.zeros_(self.head.output.bias)
        self.eval()

    def read(self, sentences: Sequence[str], *, truncate: bool) -> Reading:
        if truncate:
            return read_start(self.encoder, sentences, self.config)
        return read_whole(self.encoder, sentences, self.config.max_length)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """Give the head's logit for each sentence of the passages, end to end."""
        counts = [len(passage.lengths) for passage in passages]
        vectors = pad_sequence(list(self.sentence_vectors(passages).split(counts)), True)
        places = torch.arange(max(counts), device=vectors.device)
        mask = places < places.new_tensor(counts)[:, None]  # (passages, sentences)
        positions = places + places.new_tensor([each.offset for each in passages])[:, None]
        return self.head(vectors, mask, positions)[mask]

    def sentence_vectors(self, passages: Sequence[Passage]) -> Tensor:
        """Give T, the top layer at each sentence's [CLS] or over its tokens: (sentences, width)."""
        tokens = as_tokens(passages, segments=self.config.segments)
        if self.config.pooling == "first":
            return self.encoder.at_markers(tokens, np.arange(len(tokens)))
        states = self.encoder.states(tokens, np.arange(len(tokens)))  # (tokens, width)
        return means_of(states, np.concat([passage.lengths for passage in passages]))

    def cue_logits(self, sentences: Sequence[str]) -> np.ndarray:
        if self.cue_model is None:
            return np.zeros(len(sentences))
        return self.cue_model.logits(cues_of(sentences))

    def scores(self, reading: Reading, cue_logits: np.ndarray) -> np.ndarray:
        """Score one document's sentences from 0 to 1. One that was not read gets 0."""
        indices, logits = visible(reading), np.full(len(cue_logits), -np.inf)
        logits[indices] = cue_logits[indices]
        if self.head.output.weight.any():  # or the encoder need not run
            logits[indices] += torch.cat([self([passage]) for passage in reading]).numpy(force=True)
        return expit(logits) if self.config.loss == "binary" else softmax(logits)

    def score_sentences(self, sentences: Sequence[str], *, truncate: bool) -> np.ndarray:
        return self.scores(self.read(sentences, truncate=truncate), self.cue_logits(sentences))
