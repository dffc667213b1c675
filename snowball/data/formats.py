"""The JSON of FewRel and of DocRED, neither of which is a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...common.data.labels import trim_label
from ...common.data.source import plain_name, read_text
from ...common.errors import InputError
from .labelled import Labelled
from .rows import make_instance

_FEWREL = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[\s*\{\s*"(?:tokens|h|t)"')
_DOCRED = re.compile(r'\s*\[\s*\{\s*"(?:title|sents|vertexSet|labels)"')
_NEXT_DOCUMENT = re.compile(r"[\s,]*(?=\{)")


def read_special(path: Path, encoding: str | None) -> Labelled | None:
    """Read a file in one of the two formats, or give None if it is in neither."""
    if plain_name(path).suffix.lower() != ".json":
        return None
    text = read_text(path, encoding)
    try:
        if _DOCRED.match(text) and '"vertexSet"' in text:
            return _docred(path, text)
        if _FEWREL.match(text):
            return _fewrel(path, json.loads(text))
    except json.JSONDecodeError, RecursionError:
        pass  # the reader of tables names the line
    return None


def _fewrel(path: Path, content: dict[str, Any]) -> Labelled | None:
    """Read `{relation: [{"tokens", "h", "t"}, ...]}`."""
    found = Labelled()
    for relation, rows in content.items():
        if not isinstance(rows, list):
            return None
        for number, row in enumerate(rows, start=1):
            try:
                if not isinstance(row, dict):
                    raise InputError('it must be an object with "tokens", "h" and "t".')
                instance = make_instance(row.get("tokens"), row.get("h"), row.get("t"))
            except InputError as error:
                raise InputError(f"{path}, {relation}, row {number}: {error}") from None
            label = trim_label(row.get("relation", relation))
            found.append(instance, label, (path.name, len(found) + 1))
    return found


def _docred(path: Path, text: str) -> Labelled:
    """Give a row for each fact and each sentence that names both of its entities."""
    found = Labelled()
    for number, document in enumerate(_documents(text), start=1):
        try:
            for tokens, head, tail, relation in _stated_facts(document):
                instance = make_instance(tokens, {"pos": head}, {"pos": tail})
                found.append(instance, relation, (path.name, number))
        except (InputError, LookupError, TypeError) as error:
            cause = error if isinstance(error, InputError) else "it is not in DocRED's format."
            raise InputError(f"{path}, document {number}: {cause}") from None
    return found


def _documents(text: str) -> Iterator[dict[str, Any]]:
    """Parse one at a time: as Python objects, the distant split would take several GB."""
    decoder, end = json.JSONDecoder(), text.index("[") + 1
    while match := _NEXT_DOCUMENT.match(text, end):
        document, end = decoder.raw_decode(text, match.end())
        yield document
    if text[end:].strip() != "]":
        raise json.JSONDecodeError("The list does not end", text, end)


def _stated_facts(document: dict[str, Any]) -> Iterator[tuple[list[str], Any, Any, str]]:
    entities = document["vertexSet"]
    for fact in document.get("labels", ()):
        closest: dict[int, tuple[int, Any, Any]] = {}
        for head in entities[fact["h"]]:
            for tail in entities[fact["t"]]:
                h, t, sentence = head["pos"], tail["pos"], head["sent_id"]
                gap = max(h[0], t[0]) - min(h[1], t[1])
                fits = h[0] < h[1] and t[0] < t[1] and gap >= 0
                if sentence == tail["sent_id"] and fits:
                    closest[sentence] = min((gap, h, t), closest.get(sentence, (gap, h, t)))
        for sentence, (_, h, t) in sorted(closest.items()):
            if max(h[1], t[1]) <= len(tokens := document["sents"][sentence]):
                yield tokens, h, t, fact["r"]
