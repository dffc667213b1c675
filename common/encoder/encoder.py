"""A pretrained encoder with its tokenizer: texts in, vectors out."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from ..errors import InputError
from ..training.config import TOKEN_BUDGET, EncoderConfig
from ..training.device import choose_device
from ..training.memory import explaining_out_of_memory
from ..training.precision import uses_bf16
from ..training.progress import progress
from ..training.ranks import gathered, n_ranks, rank
from ..training.seeding import seeded
from .attention import IMPLEMENTATION
from .dropout import use_cheap_dropout
from .language import MOST_UNREAD, unread_share
from .names import SMALL_MULTILINGUAL
from .passes import PACKABLE, first_position, means_of, packed_pass, padded_pass
from .pieces import pieces_by_length
from .pretrained import load_pretrained, save_pretrained
from .tables import add_positions, add_second_segment, segment_row
from .tokens import Tokens, align, join_words, ranges, tokenise
from .used_rows import UsedRows

type Pooling = Literal["first", "mean"]
type Output = Literal["first", "mean", "markers", "last", "all"]
type Rows = Sequence[int] | np.ndarray | Tensor

PROCESSOR_PIECE = 2048  # tokens; larger pieces fall out of a processor's cache


class Encoder(nn.Module):
    """Any BERT-like model. `token_budget` bounds the tokens whose activations are held at once."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        name: str,
        *,
        token_budget: int = TOKEN_BUDGET,
        precision: str = "auto",
    ) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.name = name
        self.token_budget = token_budget
        self.precision = precision
        self._packable = model.config.model_type in PACKABLE and not getattr(
            model.config, "is_decoder", False
        )
        if self._packable:
            model.set_attn_implementation(IMPLEMENTATION)
        use_cheap_dropout(model)
        self.eval()

    @classmethod
    def load(
        cls, name: str | Path, *, token_budget: int = TOKEN_BUDGET, precision: str = "auto"
    ) -> Self:
        """Load by Hugging Face name or from a folder, on the processor and in evaluation mode."""
        pretrained = load_pretrained(str(name))
        return cls(*pretrained, str(name), token_budget=token_budget, precision=precision)

    @classmethod
    def configured(cls, name: str | Path, config: EncoderConfig) -> Self:
        """Load with a config's budget and precision, on its device."""
        encoder = cls.load(name, token_budget=config.token_budget, precision=config.precision)
        return encoder.to(choose_device(config.device))

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load`, and transformers itself, read without a network."""
        if isinstance(self.model.get_input_embeddings(), UsedRows):
            raise RuntimeError("Save the encoder after the `training_on` block has ended.")
        save_pretrained((self.model, self.tokenizer), Path(folder))

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    @property
    def n_layers(self) -> int:
        return self.model.config.num_hidden_layers

    @property
    def max_length(self) -> int:
        """The most tokens that a text can have, [CLS] and [SEP] included."""
        return self.model.config.max_position_embeddings - first_position(self.model)

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def bf16(self) -> bool:
        return uses_bf16(self.precision, self.device)

    def add_second_segment(self) -> None:
        """Let `Tokens.segments` be read, in any family. Outputs change only once it is trained."""
        add_second_segment(self.model)

    def lengthen(self, max_length: int) -> None:
        """Raise `max_length`. The new positions copy the last one, and need training."""
        if max_length > self.max_length:
            add_positions(self.model, max_length - self.max_length)

    def check_reads(self, texts: Sequence[str]) -> None:
        """Refuse texts that the vocabulary can only spell out, or not even that."""
        share, example = unread_share(self.tokenizer, texts)
        if share > MOST_UNREAD:
            other = "" if self.name == SMALL_MULTILINGUAL else f", such as {SMALL_MULTILINGUAL}"
            raise InputError(
                f"The encoder {self.name} cannot read these texts: {share:.0%} of their letters "
                f"are in words that its vocabulary lacks, such as {example[:30]!r}. "
                f"Give --encoder one that knows the language{other}."
            )

    def tokenise(self, texts: Sequence[str], max_length: int | None = None) -> Tokens:
        """Tokenise texts, cutting each to `max_length` or to the model's own limit."""
        return tokenise(self.tokenizer, texts, self._limit(max_length))

    def tokenise_spans(
        self, texts: Sequence[str], spans: Sequence[ArrayLike], max_length: int | None = None
    ) -> tuple[Tokens, list[np.ndarray]]:
        """Also turn each text's character spans into token spans; a lost one becomes (0, 0)."""
        aligned = align(self.tokenizer, texts, spans, self._limit(max_length))
        return self.tokenise(texts, max_length), aligned

    def tokenise_words(
        self, sentences: Sequence[Sequence[str]], max_length: int | None = None
    ) -> tuple[Tokens, list[np.ndarray]]:
        """Tokenise lists of words, and give the token span of each word."""
        joined = [join_words(words) for words in sentences]
        return self.tokenise_spans([t for t, _ in joined], [s for _, s in joined], max_length)

    def pooled(self, tokens: Tokens, rows: Rows, pooling: Pooling = "first") -> Tensor:
        """Give one vector for each of these texts: (rows, width)."""
        return self(tokens, rows, pooling)

    def states(self, tokens: Tokens, rows: Rows, *, all_layers: bool = False) -> Tensor:
        """Give the texts' tokens end to end: (tokens, width), or (tokens, layers + 1, width)."""
        return self(tokens, rows, "all" if all_layers else "last")

    def at_markers(self, tokens: Tokens, rows: Rows) -> Tensor:
        """Give the top layer at every [CLS], for texts that have several: (markers, width)."""
        return self(tokens, rows, "markers")

    def forward(self, tokens: Tokens, rows: Rows, output: Output) -> Tensor:
        """Encode in pieces, and join them in the order of `rows`, in float32.

        Pieces beyond the token budget keep no activations and are run again in the backward pass,
        so the loss may couple the rows in any way.
        """
        rows = np.asarray(rows.cpu() if isinstance(rows, Tensor) else rows, np.int64)
        # Each rank has its own dropout here, and all draw the same numbers afterwards.
        seed = int(torch.randint(2**31, ())) if self.training else 0
        if n_ranks() == 1:
            return self._in_pieces(tokens, rows, output)
        lengths = tokens.lengths_of(rows)
        shares = [np.argsort(lengths, kind="stable")[n :: n_ranks()] for n in range(n_ranks())]
        with seeded(seed, rank(), device=self.device):
            own = self._in_pieces(tokens, rows[shares[rank()]], output)
        sizes = self._sizes(tokens, rows, output)
        parts = gathered(own, [_n_outputs(sizes[share], output) for share in shares])
        return _in_order(parts, shares, sizes, output)

    def _sizes(self, tokens: Tokens, rows: np.ndarray, output: Output) -> np.ndarray:
        """Count each text's tokens, or its markers if only those are wanted."""
        lengths = tokens.lengths_of(rows)
        if output != "markers":
            return lengths
        is_marker = tokens.ids[tokens.places(rows)] == self.tokenizer.cls_token_id
        return np.add.reduceat(is_marker, lengths.cumsum() - lengths)

    def _in_pieces(self, tokens: Tokens, rows: np.ndarray, output: Output) -> Tensor:
        lengths = tokens.lengths_of(rows)
        pieces = self._pieces(lengths)
        if not pieces:
            return self._run(tokens, rows, output)
        parts, tokens_left = [], lengths.sum()
        for piece in pieces:
            run = partial(self._run, tokens, rows[piece], output)
            # The last pieces are the first to be freed, so they are the ones to keep.
            if torch.is_grad_enabled() and tokens_left > self.token_budget and len(pieces) > 1:
                # Without a tensor on the device, `checkpoint` would not rewind its dropout.
                marker = torch.empty(0, device=self.device)
                parts.append(checkpoint(lambda _, run=run: run(), marker, use_reentrant=False))
            else:
                parts.append(run())
            tokens_left -= lengths[piece].sum()
        return _in_order(parts, pieces, self._sizes(tokens, rows, output), output)

    def encode(
        self,
        tokens: Tokens,
        pooling: Pooling = "first",
        *,
        rows: Rows | None = None,
        title: str = "Encoding",
    ) -> Tensor:
        """Give one vector for every text, or each of `rows`, without dropout or gradient."""
        chosen = np.arange(len(tokens)) if rows is None else torch.as_tensor(rows).cpu().numpy()
        vectors = torch.empty(len(chosen), self.width, device=self.device)
        for piece, values in self.stream(tokens, chosen.astype(np.int64), pooling, title):
            vectors[piece] = values
        return vectors

    def stream(
        self, tokens: Tokens, rows: np.ndarray, output: Output, title: str = "Encoding"
    ) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Yield indices into `rows` with their outputs, a piece at a time, as `encode` does."""
        lengths = tokens.lengths_of(rows)
        with progress(f"{title} (tokens)", int(lengths.sum())) as bar:
            for some in batched(self._pieces(lengths), n_ranks(), strict=False):
                shares = [*some, *[rows[:0]] * (n_ranks() - len(some))]
                with self._evaluating():
                    own = self._run(tokens, rows[shares[rank()]], output)
                    parts = gathered(own, [_n_outputs(lengths[share], output) for share in shares])
                yield from zip(some, parts, strict=False)
                bar.advance(int(lengths[np.concat(some)].sum()))

    def shape_of(self, output: Output) -> tuple[int, ...]:
        """Give the shape of an output for one text or token."""
        return (self.n_layers + 1, self.width) if output == "all" else (self.width,)

    @contextmanager
    def training_on(self, *corpora: Tokens) -> Generator[None]:
        """Within the block, only the word embeddings that these texts use are parameters.

        The others would get no gradient, so the result is the same, with less to update and save.
        """
        table = self.model.get_input_embeddings()
        assert isinstance(table, nn.Embedding)
        assert not isinstance(table, UsedRows), "`training_on` blocks cannot be nested"
        ids = np.unique(np.concat([tokens.ids for tokens in corpora]))
        if (row := segment_row(self.model)) is not None:
            ids = np.append(ids, row)
        used = UsedRows(table, torch.from_numpy(ids).long())
        self.model.set_input_embeddings(used)
        try:
            yield
        finally:
            used.write_back(table)
            self.model.set_input_embeddings(table)

    @property
    def _packs(self) -> bool:
        return self._packable and self.device.type == "cpu"

    def _limit(self, max_length: int | None) -> int:
        if max_length is not None and max_length < 3:
            raise InputError(f"max_length (--max-length) must be at least 3, got {max_length}.")
        return min(max_length or self.max_length, self.max_length)

    def _pieces(self, lengths: np.ndarray) -> list[np.ndarray]:
        if self.device.type != "cpu":  # where one more pass costs more than any padding
            budget = self.token_budget
            return pieces_by_length(lengths, budget, padded=True, most_padding=budget)
        budget = min(self.token_budget, PROCESSOR_PIECE) if self._packs else self.token_budget
        return pieces_by_length(lengths, budget, padded=not self._packs)

    def _run(self, tokens: Tokens, rows: np.ndarray, output: Output) -> Tensor:
        if output not in get_args(Output.__value__):
            raise ValueError(f"Unknown pooling {output!r}. Use 'first' or 'mean'.")
        if not len(rows):
            return torch.zeros(0, *self.shape_of(output), device=self.device)
        lengths, places, segments = tokens.lengths_of(rows), tokens.places(rows), None
        ids = torch.as_tensor(tokens.ids[places], device=self.device).long()
        if tokens.segments is not None:
            segments = torch.as_tensor(tokens.segments[places], device=self.device).long()
        wanted = "last" if output == "mean" else output
        run = packed_pass if self._packs else padded_pass
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            states = run(self.model, ids, lengths, wanted, segments).float()
        return means_of(states, lengths) if output == "mean" else states

    @contextmanager
    def _evaluating(self) -> Generator[None]:
        was_training = self.training
        self.eval()
        try:
            with torch.no_grad(), explaining_out_of_memory("--token-budget"):
                yield
        finally:
            self.train(was_training)


def _n_outputs(lengths: np.ndarray, output: Output) -> int:
    return int(lengths.sum()) if output in ("markers", "last", "all") else len(lengths)


def _in_order(
    parts: list[Tensor], pieces: Sequence[np.ndarray], lengths: np.ndarray, output: Output
) -> Tensor:
    """Join the outputs of some pieces of a batch, in the batch's order."""
    order = np.concat(pieces)
    if output in ("markers", "last", "all"):
        order = ranges((lengths.cumsum() - lengths)[order], lengths[order])
    return torch.cat(parts)[torch.as_tensor(order.argsort(), device=parts[0].device)]
