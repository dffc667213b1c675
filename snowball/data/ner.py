"""Finding names with a named-entity model, where the user has no list of them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched
from typing import Any

import torch
from tokenizers import Encoding
from transformers import AutoModelForTokenClassification

from ...common.encoder.language import MOST_UNREAD, unread_share
from ...common.encoder.pretrained import load_pretrained
from ...common.encoder.tokens import split
from ...common.errors import InputError
from ...common.files import replacing
from ...common.training.device import choose_device
from ...common.training.progress import progress
from ...common.training.ranks import from_first, rank
from ..encoders.cache import cache_folder
from ..instances import Span

BATCH_SIZE = 16

_CURE = "Give --names a file with one name a line, or --ner a named-entity model"


class EntityModel:
    """Any token classifier whose labels are O, B-type and I-type."""

    def __init__(self, name: str, device: str = "auto") -> None:
        try:
            loaded: Any = load_pretrained(name, AutoModelForTokenClassification)
        except InputError as error:
            cause = str(error).partition(" Give --encoder")[0].replace("--encoder", "--ner")
            raise InputError(f"{cause.replace('encoder', 'named-entity model')} {_CURE}.") from None
        model, self._tokenizer = loaded
        self._name, self._model = name, model.to(choose_device(device)).eval()
        self._labels = model.config.id2label or {}
        if "O" not in self._labels.values():
            raise InputError(f"{name} does not find names: it has no label O. {_CURE}.")
        self._room = min(model.config.max_position_embeddings, 512) - 4

    def find(self, sentences: list[str]) -> list[list[Span]]:
        share, word = unread_share(self._tokenizer, sentences)
        if share > MOST_UNREAD:
            raise InputError(
                f"{self._name} cannot find names in this corpus: it cannot read words such as "
                f"{word[:30]!r}. {_CURE} for its language."
            )
        # The tagging layer's weights tell two versions of a model apart.
        version = next(reversed(self._model.state_dict().values())).tolist()
        path = cache_folder("names", self._name, str(version), *sentences).with_suffix(".json")
        found = None
        with suppress(OSError, ValueError):
            found = [list(map(tuple, spans)) for spans in json.loads(path.read_bytes())]
        if (found := from_first(found)) is not None:
            return found
        found = from_first(self._find(sentences))  # all ranks work, so that none times out waiting
        if rank() == 0:
            with suppress(OSError), replacing(path) as temporary:
                temporary.write_text(json.dumps(found), "ascii")
        return found

    def _find(self, sentences: list[str]) -> list[list[Span]]:
        encodings = list(split(self._tokenizer, sentences, offsets=True))
        pieces = [
            (row, encoding.ids[start : start + self._room])
            for row, encoding in enumerate(encodings)
            for start in range(0, len(encoding), self._room)
        ]
        pieces.sort(key=lambda piece: -len(piece[1]))  # stable, so a sentence's stay in order
        labels: list[list[str]] = [[] for _ in sentences]
        with progress("Finding names (sentences)", len(pieces)) as bar:
            for batch in batched(pieces, BATCH_SIZE, strict=False):
                tagged = self._tag([ids for _, ids in batch])
                for (row, _), own in zip(batch, tagged, strict=True):
                    labels[row] += own
                bar.advance(len(batch))
        return [entity_spans(*each) for each in zip(encodings, labels, strict=True)]

    @torch.no_grad()
    def _tag(self, batch: list[list[int]]) -> list[list[str]]:
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        rows = [torch.tensor([first, *ids, last]) for ids in batch]
        inputs = torch.nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0)
        mask = torch.arange(inputs.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        device = self._model.device
        logits = self._model(inputs.to(device), attention_mask=mask.long().to(device)).logits
        best = zip(batch, logits.argmax(dim=2).tolist(), strict=True)
        return [[self._labels[label] for label in row[1 : len(ids) + 1]] for ids, row in best]


def entity_spans(encoding: Encoding, labels: Sequence[str]) -> list[Span]:
    """Join the tagged tokens into names. A word takes the label of its first piece."""
    spans: list[Span] = []
    open_type, previous_word = None, None
    for word, (start, stop), label in zip(encoding.word_ids, encoding.offsets, labels, strict=True):
        kind = None if label == "O" else label.rpartition("-")[2]
        goes_on = word == previous_word or (kind == open_type and label[:2] not in ("B-", "S-"))
        if goes_on and open_type:
            spans[-1] = spans[-1][0], stop
        elif not goes_on:
            open_type = kind
            spans += [(start, stop)] if kind else []
        previous_word = word
    return [(start, stop) for start, stop in spans if start < stop]
