"""A trained BertGCN. What the words send is frozen, so it applies to texts outside the graph."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ..common.encoder.tokens import Tokens
from ..common.graph.words import GraphWords
from ..common.training.progress import note
from .blocks import Block, documents_block
from .config import BertGCNConfig
from .memory_bank import MemoryBank
from .network import GraphNetwork, mixture
from .stages import EncoderBranch

SCORES = "mixture", "head", "graph"


def encoder_input(texts: Sequence[str], words: GraphWords, raw_text: bool) -> Sequence[str]:
    """The authors' encoder reads only the words that the graph kept."""
    if raw_text:
        return texts
    encoded = words.encode(texts)
    kept = [words.vocabulary.words[number] for number in encoded.ids.tolist()]
    return [" ".join(kept[start:stop]) for start, stop in pairwise(encoded.starts)]


def cut_notes(tokens: Tokens) -> list[str]:
    if not tokens.n_cut:
        return []
    return [
        f"The encoder reads only the first {tokens.lengths.max()} tokens of {tokens.n_cut:,} "
        "longer texts; the graph has all of their words. --max-length sets the limit in training."
    ]


class FrozenBertGCN(nn.Module):
    def __init__(
        self,
        branch: EncoderBranch,
        network: GraphNetwork,
        words: GraphWords,
        word_messages: Sequence[Tensor],
        config: BertGCNConfig,
    ) -> None:
        super().__init__()
        self.branch, self.network, self.words, self._config = branch, network, words, config
        self.word_messages = nn.ParameterList(nn.Parameter(m, False) for m in word_messages)
        self.eval()

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Give log-probabilities (`SCORES`, texts, classes)."""
        encoder = self.branch.encoder
        read = encoder_input(texts, self.words, self._config.raw_text)
        tokens = encoder.tokenise(read, self._config.max_length)
        for text in cut_notes(tokens):
            note(text)
        vectors = self.branch.encode(tokens)
        return self.scores_of(documents_block(*self.words.attach(texts), encoder.device), vectors)

    @torch.no_grad()
    def scores_as_new(self, bank: MemoryBank, rows: np.ndarray) -> np.ndarray:
        """Score documents of the graph without the echo of their own vectors in their words.

        A new text has no such echo, and it makes the graph look as good as the head.
        """
        vectors = bank.vectors.clone()
        bank.refill(vectors.index_fill(0, torch.as_tensor(rows, device=vectors.device), 0))
        messages = bank.word_messages()
        bank.refill(vectors)
        return self.scores_of(bank.blocks.documents(rows), vectors[rows], messages)

    @torch.no_grad()
    def scores_of(
        self, block: Block, vectors: Tensor, word_messages: Sequence[Tensor] = ()
    ) -> np.ndarray:
        own = self.network.layers[0].project(vectors)
        graph = self.network.read_words(block, own, list(word_messages or self.word_messages))
        head = self.branch.head(vectors)
        branches = [mixture(graph, head, self._config.lambda_), head, graph]
        return torch.stack(branches).log_softmax(dim=2).cpu().numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        """Give all weights but the encoder's, which has a folder of its own."""
        state = self.state_dict().items()
        return {key: t.cpu().numpy() for key, t in state if not key.startswith("branch.encoder.")}
