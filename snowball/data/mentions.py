"""Where a name stands in a sentence."""

from collections.abc import Collection, Iterator
from itertools import islice

import regex

from ...common.data.table import listing, tidy
from ...common.errors import InputError
from ..instances import Instance, Span

MOST_MENTIONS = 100  # of one name in one sentence

# Korean writes particles, the copula and a few titles onto a name, often several in a row.
_PARTICLES = (
    "은|는|이|가|을|를|의|에|에서|에게|에겐|에선|엔|한테|께|께서|와|과|랑|하고|도|만|로|으로|로서|로써|부터|까지|보다|"
    "처럼|마저|조차|밖에|뿐|나|며|고|자|다|라|라고|라는|란|야|요|예요|에요|인|일|임|입니다|였다|었다|였고|었고|"
    "였던|었던|였으며|었으며|였습니다|었습니다|지만|인데|씨|님|측|들"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_STARTS = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
_ENDS = rf"(?:(?<!{_LETTER})|(?=(?:{_PARTICLES}){{0,3}}(?!{_LETTER})))"

_WORD_START = regex.compile(_STARTS, regex.V1)
_WORD_END = regex.compile(_ENDS, regex.V1)
_HANGUL = regex.compile(r"\p{Hangul}")


def locate(text: str, head: str | Span, tail: str | Span) -> Instance:
    """Make an instance from names or spans. Of several mentions, the closest two are taken."""
    heads, tails = _candidates(text, head, "head"), _candidates(text, tail, "tail")
    apart = [(gap, h, t) for h in heads for t in tails if (gap := _gap(h, t)) >= 0]
    if not apart:
        names = " and ".join(listing([text[slice(*spans[0])]]) for spans in (heads, tails))
        raise InputError(f"the head and the tail overlap: {names}. Give two separate names.")
    _, head_span, tail_span = min(apart)
    return Instance(text, head_span, tail_span)


class NameList:
    """Finds the listed names in sentences, as whole words or before a Korean particle."""

    def __init__(self, names: Collection[str]) -> None:
        self._pattern = regex.compile(rf"{_STARTS}\L<names>{_ENDS}", regex.V1, names=sorted(names))

    def find(self, sentences: list[str]) -> list[list[Span]]:
        """Of two names that start together, the longer one wins."""
        return [[match.span() for match in self._pattern.finditer(text)] for text in sentences]


def _gap(first: Span, second: Span) -> int:
    return max(first[0], second[0]) - min(first[1], second[1])


def _candidates(text: str, name: str | Span, role: str) -> list[Span]:
    if not isinstance(name, str):
        if not text[slice(*name)].strip():
            raise InputError(f"the {role}'s span holds only spaces. Correct its position.")
        return [name]
    if not (name := tidy(name).strip()):
        raise InputError(f"the {role} is blank. Give the name as it stands in the sentence.")
    for search in (_exact, _in_any_case_and_spacing):
        found = list(islice(search(text, name), MOST_MENTIONS))
        words = [s for s in found if _WORD_START.match(text, s[0]) and _WORD_END.match(text, s[1])]
        # No list has every Korean ending, and the row says that the name is there.
        joined = [span for span in found if _HANGUL.match(text, span[1])]
        if words or joined:
            return words or joined
    raise InputError(
        f"the {role} {listing([name])} is not in the sentence. Write it as it stands there."
    )


def _exact(text: str, name: str) -> Iterator[Span]:
    start = -1
    while (start := text.find(name, start + 1)) >= 0:
        yield start, start + len(name)


def _in_any_case_and_spacing(text: str, name: str) -> Iterator[Span]:
    pattern = r"\s*".join(map(regex.escape, regex.findall(r"\w+|\S", name)))
    return (match.span() for match in regex.finditer(pattern, text, regex.IGNORECASE))
