"""One row of a user's file, or of a dataset, as an instance."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...common.data.table import cell_text, tidy
from ...common.errors import InputError
from ..instances import Instance, Span
from .mentions import locate

type Row = Instance | Mapping[str, Any] | Sequence[Any]


def make_instance(sentence: Any, head: Any, tail: Any) -> Instance:
    """Take a text or a list of tokens, and two names.

    A name is text, `{"name", "pos", "id"}`, or FewRel's `[name, id, mentions]`. `pos` is
    half-open, counts the tokens or the text's characters, and wins over the name.
    """
    has_tokens = isinstance(sentence, list | tuple)
    units = list(map(cell_text, sentence)) if has_tokens else cell_text(sentence)
    joint = " " if has_tokens else ""
    text = tidy(joint.join(units))
    if not text.strip():
        raise InputError("the sentence is blank. Fill it in, or delete the row.")

    def place(entity: Any, role: str) -> tuple[str | Span, str]:
        name, position, identifier = _parts(entity)
        if position is None:
            return cell_text(name), cell_text(identifier)
        start, stop = _checked(position, len(units), role, "tokens" if has_tokens else "characters")
        before, through = (_length(joint.join(units[:n])) for n in (start, stop))
        return (before + len(joint) * (start > 0), through), cell_text(identifier)

    (head_place, head_id), (tail_place, tail_id) = place(head, "head"), place(tail, "tail")
    instance = locate(text, head_place, tail_place)
    return replace(instance, ids=(head_id, tail_id)) if head_id and tail_id else instance


def as_instances(rows: Any, what: str) -> list[Instance]:
    """Take instances, (text, head, tail) triples or mappings, as Python's callers give them."""
    if isinstance(rows, str | Mapping | Instance):
        raise InputError(f"The {what} must be a list of (text, head, tail), and not a single one.")
    if hasattr(rows, "columns"):  # iterating over a data frame would give its header
        raise InputError(f"The {what} is a data frame. Give `frame[[text, head, tail]].values`.")
    instances = []
    for number, row in enumerate(rows.tolist() if hasattr(rows, "tolist") else rows, start=1):
        try:
            instances.append(_from_row(row))
        except InputError as error:
            raise InputError(f"The {what}, row {number}: {error}") from None
    return instances


def _from_row(row: Row) -> Instance:
    match row:
        case Instance():
            return row
        case (
            (sentence, head, tail)
            | {"text": sentence, "head": head, "tail": tail}
            | {"tokens": sentence, "h": head, "t": tail}
        ):
            return make_instance(sentence, head, tail)
    raise InputError("it is not (text, head, tail). Give a sentence and the two names in it.")


def _parts(entity: Any) -> tuple[Any, Any, Any]:
    match entity:
        case dict():
            return entity.get("name"), entity.get("pos"), entity.get("id")
        case [name, identifier, [[int(first), *_] as mention, *_]] if type(mention[-1]) is int:
            return name, [first, mention[-1] + 1], identifier
        case [name, identifier, []]:
            return name, None, identifier
        case list() | tuple():
            raise InputError('a name is a list. Write it as text, or as {"name", "pos"}.')
    return entity, None, None


def _checked(position: Any, length: int, role: str, unit: str) -> Span:
    match position:
        case [int(start), int(stop)] if 0 <= start < stop <= length:
            return start, stop
    raise InputError(
        f"the {role}'s position {cell_text(position)[:40]} is out of range: the sentence has "
        f"{length} {unit}. Give [start, end], counted from 0, with the end left out."
    )


def _length(text: str) -> int:
    return len(text if text.isascii() else unicodedata.normalize("NFC", text))
