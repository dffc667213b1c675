"""Labels are text; spellings that differ only in letter case are one class."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from .table import cell_text, listing, name_key, tidy

_WITHOUT_INVISIBLE = str.maketrans("", "", "\0\u200b\ufeff")
_TRAILING_POINT = re.compile(r"(?<=\d)\.0+\Z|\.\Z")
_MAX_NOTES = 10


def normalise_labels(values: Iterable[object]) -> tuple[list[str | None], list[str]]:
    """Return each value as a label (None if blank), and notes on the spellings.

    A class takes its commonest spelling; of equally common ones, the first.
    """
    typed = [cell_text(value) for value in values]
    counts = Counter(typed)
    trimmed = {text: trim_label(text) for text in counts}
    spellings: Counter[str] = Counter()
    for text, count in counts.items():
        spellings[trimmed[text]] += count
    del spellings[""]

    classes = _group([spelling for spelling, _ in spellings.most_common()], str.casefold)
    class_of = {spelling: group[0] for group in classes for spelling in group}
    notes = [
        f"Labels {listing(group)} differ only in case, and are one class: {listing(group[:1])}."
        for group in classes
        if len(group) > 1
    ]
    notes += [
        f"Labels {listing(group)} look alike, but are separate classes. If they are one, "
        "spell them the same."
        for group in _group([group[0] for group in classes], _look)
        if len(group) > 1
    ]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"Labels have {len(notes) - _MAX_NOTES:,} more such spellings."]
    return [class_of.get(trimmed[text]) for text in typed], notes


def trim_label(value: object) -> str:
    """A cell as a label, before spellings are merged; empty if there is none."""
    return tidy(cell_text(value).translate(_WITHOUT_INVISIBLE)).strip()


def _look(label: str) -> str:
    return _TRAILING_POINT.sub("", name_key(label))


def _group(labels: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for label in labels:
        groups[key(label)].append(label)
    return list(groups.values())
