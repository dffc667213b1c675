"""The CNN encoder: word vectors and two position embeddings, a convolution, and a maximum."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ...common.data.source import read_lines
from ...common.data.table import listing
from ...common.encoder.used_rows import UsedRows
from ...common.errors import InputError
from ..instances import Instance, Span
from .base import InstanceEncoder
from .windows import Frame, Windows, make_windows

FILTERS = 230
POSITION_WIDTH = 5
MOST_UNKNOWN = 0.5  # share of the words

_WORD = re.compile(r"'s\b|\w+|\S")


class CnnEncoder(InstanceEncoder):
    """The row after the last word's is for unknown words, and for masked names."""

    def __init__(
        self, words: Sequence[str], vectors: Tensor, *, max_length: int, mask_names: bool
    ) -> None:
        super().__init__()
        self.settings = {"max_length": max_length, "mask_names": mask_names}
        self._words = list(words)
        self._ids = {word: row for row, word in enumerate(words)}
        self.embedding = nn.Embedding.from_pretrained(vectors, freeze=False)
        self.positions = nn.ModuleList(nn.Embedding(2 * max_length, POSITION_WIDTH) for _ in "ht")
        self.convolution = nn.Conv1d(vectors.shape[1] + 2 * POSITION_WIDTH, FILTERS, 3, padding=1)

    @classmethod
    def from_vectors(cls, path: str, *, max_length: int, mask_names: bool) -> Self:
        """Start from a text file of word vectors, each scaled to unit length."""
        words, array = read_word_vectors(Path(path))
        vectors = nn.functional.normalize(torch.from_numpy(array))
        unknown = nn.functional.normalize(torch.randn(1, vectors.shape[1]))
        vectors = torch.cat([vectors, unknown])
        return cls(words, vectors, max_length=max_length, mask_names=mask_names)

    @classmethod
    def load(cls, folder: Path, *, max_length: int, mask_names: bool) -> Self:
        words = json.loads((folder / "words.json").read_bytes())
        state = load_file(folder / "cnn.safetensors")
        model = cls(words, state["embedding.weight"], max_length=max_length, mask_names=mask_names)
        model.load_state_dict(state)
        return model

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "words.json").write_text(json.dumps(self._words), encoding="ascii")
        save_file({k: v.cpu() for k, v in self.state_dict().items()}, folder / "cnn.safetensors")

    @property
    def width(self) -> int:
        return FILTERS

    def check_reads(self, texts: Sequence[str]) -> None:
        sample = texts[:: len(texts) // 1000 + 1]
        words = [word for text in sample for word in words_of(text) if word.isalpha()]
        unknown = [word for word in words if word not in self._ids]
        if len(unknown) > MOST_UNKNOWN * len(words):
            raise InputError(
                f"The word vectors lack {len(unknown) / len(words):.0%} of these sentences' words, "
                f"such as {listing(unknown[:1])}. Give --vectors a file for their language."
            )

    def windows(self, instances: Sequence[Instance]) -> Windows:
        unknown = len(self._words)
        frame = Frame(unknown=unknown, mask=(unknown,) if self.settings["mask_names"] else ())
        return make_windows(instances, self._split, frame, self.settings["max_length"])

    def forward(self, windows: Windows, rows: np.ndarray) -> Tensor:
        chosen, reach = windows.window_of[rows], self.settings["max_length"]
        lengths = windows.tokens.lengths_of(chosen)
        places = np.arange(lengths.max())
        is_word = places < lengths[:, None]  # (rows, length)
        ids = np.zeros(is_word.shape, np.int64)
        ids[is_word] = windows.tokens.ids[windows.tokens.places(chosen)]
        # Token j is indexed by j - start + reach, for the head and for the tail.
        offsets = (places - windows.spans[rows, :, :1] + reach).clip(0, 2 * reach - 1)
        ids, offsets, mask = (
            torch.as_tensor(array, device=self.device) for array in (ids, offsets, is_word[:, None])
        )
        parts = [table(offsets[:, name]) for name, table in enumerate(self.positions)]
        inputs = torch.cat([self.embedding(ids), *parts], dim=2).mT  # (rows, width, length)
        return (self.convolution(inputs * mask).relu() * mask).amax(dim=2)

    @contextmanager
    def training_on(self, windows: Windows) -> Generator[None]:
        table = self.embedding
        used = UsedRows(table, torch.from_numpy(np.unique(windows.tokens.ids)).long())
        self.embedding = used
        try:
            yield
        finally:
            used.write_back(table)
            self.embedding = table

    def _split(self, texts: list[str]) -> Iterator[tuple[list[int], list[Span]]]:
        for text in texts:
            matches = list(_WORD.finditer(text))
            ids = [self._ids.get(match[0].lower(), len(self._words)) for match in matches]
            yield ids, [match.span() for match in matches]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def read_word_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """Read a word and its numbers from each line, as GloVe, word2vec and fastText write them."""
    found: dict[str, np.ndarray] = {}
    width = 0
    for number, line in enumerate(read_lines(path, None), start=1):
        fields = line.rstrip().split(" ")
        is_header = number == 1 and len(fields) == 2 and all(map(str.isdigit, fields))
        if is_header or fields == [""]:
            continue
        width = width or len(fields) - 1
        try:
            vector = np.array(fields[-width:], np.float32)
            if not 0 < width < len(fields) or not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {number}: expected a word and {width or 'some'} numbers. Give "
                "--vectors a text file in GloVe's format."
            ) from None
        found.setdefault(" ".join(fields[:-width]).lower(), vector)
    if not found:
        raise InputError(f"{path} holds no word vectors. Give a text file in GloVe's format.")
    return list(found), np.stack(list(found.values()))
