"""Raw text into sentences, by their offsets.

The layout comes first: which line breaks end a heading, a list item or a paragraph, and which only
wrap a line. sentencex then splits each block, and whatever is still too long is cut into pieces.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

lazy from sentencex import get_sentence_boundaries  # pyright: ignore

type Span = tuple[int, int]

WIDEST_WRAP = 132  # columns; a longer line was not wrapped
NARROWEST_WRAP = 40
LONGEST_HEADING = 80
LONGEST_SENTENCE = 1000  # characters; a longer one has lost its full stops
PIECE = 250
STRETCH = 4000  # characters given to sentencex at once

_LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:\r\n|.|\Z)", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\r?\n[\w-]+:.{0,5000}?\n---\s*\n", re.DOTALL)  # Markdown's
_BULLET = re.compile(r"(?:#{1,6}|[-*+–·○ㅇ●■□◦▪▶※])\s+|[•①-⑳]\s*")
_NUMBER = re.compile(
    r"(?:\d{1,2}(?:\.\d{1,2})*[.)]|\(?(?:\d{1,2}|[a-z가-하])\)|[가나다라마][.])\s+"
)
_FULL_STOP = re.compile(r"[.!?…。！？।؟][\"'”’»」』)\]*_ ]*(?:\[\d+\])*\Z")
_ANY_STOP = re.compile(r"[.!?。！？।؟](?!\d)")
_POLITE_ENDING = re.compile(r"(?:니다|(?<![개필주수중소])요|죠)\Z")  # not nouns such as 개요
_KOREAN_ENDING = re.compile(_POLITE_ENDING.pattern + r"|(?:[다까]|[했었았있없]음|[함됨임])\Z")
_DATE = re.compile(r"(?<!\d)(?:\d{4}|['’]\d\d)\. ?\d{1,2}\.(?: ?\d{1,2}\.)?(?!\d)")
_QUOTATION_OR_INCHES = re.compile(r'((?<!\w)"[^"]*")|(?<=\d)"')
# What goes on after quoted speech. After a space, 고 may begin a sentence.
_QUOTATIVE = re.compile(r"(?: ?이?라(?:고|며|면서|는)|하?(?:고|며|면서|는))[도는]?[ ,]")
_CUTS = tuple(map(re.compile, (r"[.!?。]\s|[가-힣][다요]\s", r"[,;:，、]\s?(?!\d)", r"\s")))


def split_sentences(text: str) -> tuple[list[Span], frozenset[int]]:
    """Give the spans of the sentences, and the indices of the headings among them."""
    spans: list[Span] = []
    headings: set[int] = set()
    has_titles = bool(_ANY_STOP.search(text))  # with no full stop anywhere, none stands out
    for paragraph in _paragraphs(text):
        for (start, end), is_heading in _blocks(text, paragraph, has_titles):
            found = [(start, end)] if is_heading else _sentences(text, start, end)
            found = [piece for span in found for piece in _pieces(text, *span)]
            headings.update(range(len(spans), len(spans) + len(found)) if is_heading else ())
            spans += found
    if not spans and text.strip():  # nothing but symbols
        spans = list(_pieces(text, *trimmed(text, 0, len(text))))
    return spans, frozenset(headings if len(headings) < len(spans) else ())


def ends_sentence(line: str) -> bool:
    return bool(_FULL_STOP.search(line[-20:]))


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end].lstrip()
    start = end - len(part)
    return start, start + len(part.rstrip())


def _paragraphs(text: str) -> Iterator[list[Span]]:
    """Group the lines. One with no letter or digit, such as a rule, counts as blank."""
    start = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    lines = (trimmed(text, *line.span(1)) for line in _LINE.finditer(text, start))
    for has_words, group in groupby(lines, lambda line: _has_words(text[slice(*line)])):
        if has_words:
            yield list(group)


def _blocks(text: str, paragraph: Sequence[Span], has_titles: bool) -> Iterator[tuple[Span, bool]]:
    """Join wrapped lines, leave out list markers, and say of each block whether it is a heading."""
    lines = [unicodedata.normalize("NFC", text[start:end]) for start, end in paragraph]
    widths = list(map(_columns, lines))
    wrap = max(*widths, NARROWEST_WRAP)
    has_stops = any(map(_ANY_STOP.search, lines))
    is_wrapped = has_stops or max(widths) >= NARROWEST_WRAP  # unlike a headline over a byline
    breaks = [
        n
        for n, (line, following) in enumerate(pairwise(lines), start=1)
        if _ends_block(
            line, following, is_wrapped and _is_full(widths[n - 1], following, wrap), has_stops
        )
    ]
    for first, stop in pairwise([0, *breaks, len(lines)]):
        start, end, line = paragraph[first][0], paragraph[stop - 1][1], lines[first]
        marker = _marker(text[start:end])
        is_title = (
            has_titles
            and stop - first == 1
            and widths[first] <= LONGEST_HEADING
            and not (_BULLET.match(line) or _ANY_STOP.search(line[len(_marker(line)) :]))
            # A headline may end in 다, but it stands alone and is never polite.
            and not (_KOREAN_ENDING if len(lines) > 1 else _POLITE_ENDING).search(line[-2:])
        )
        if _has_words(text[start + len(marker) : end]):
            start += len(marker)
        yield (start, end), is_title or _is_markup(line)


def _is_full(width: int, following: str, wrap: int) -> bool:
    """Whether the next word would not have fitted on the line, with room for uneven letters."""
    return wrap <= WIDEST_WRAP and width + 1 + _columns(following.split()[0]) > 0.8 * wrap


def _ends_block(line: str, following: str, is_full: bool, has_stops: bool) -> bool:
    if _is_markup(line) or _is_markup(following) or _BULLET.match(following):
        return True
    if _NUMBER.match(following):  # unless a sentence ends in a number that was wrapped
        return not is_full or ends_sentence(line) or line[-1] == ":" or bool(_marker(line))
    if ends_sentence(line):  # on a full line, it may be "Dr."
        return not is_full or line[-2:-1] == " "
    if following[0].islower() or line[-1] in ",;":
        return False
    if not has_stops and (following[0].isupper() or _KOREAN_ENDING.search(line[-2:])):
        return True
    return not is_full


def _sentences(text: str, start: int, end: int) -> list[Span]:
    """Ask sentencex, a stretch at a time, so that time stays linear in an endless paragraph."""
    starts = [start]
    while start < end:
        stop = min(start + STRETCH, end)
        flat = _masked(text[start:stop])
        found = [start + each["start_index"] for each in get_sentence_boundaries("en", flat)][1:]
        starts += found
        start = found[-1] if stop < end and found and found[-1] > start else stop
    spans: list[Span] = []
    for span in (trimmed(text, *each) for each in pairwise([*starts, end])):
        if _has_words(text[slice(*span)]) and not (spans and _goes_on(text, spans[-1][1])):
            spans.append(span)
        elif spans and span[0] < span[1]:  # that, or a stray closing mark
            spans[-1] = spans[-1][0], span[1]
    return spans


def _masked(text: str) -> str:
    """Hide what misleads sentencex, a character for a character, so that offsets hold.

    That is line breaks, lone surrogates, the stops in 2024. 3. 15., and inch marks.
    """
    flat = re.sub(r"[^\S ]|[\ud800-\udfff]", " ", text)
    flat = _DATE.sub(lambda date: date[0].replace(".", "-"), flat)
    return _QUOTATION_OR_INCHES.sub(lambda found: found[1] or "x", flat)


def _goes_on(text: str, end: int) -> bool:
    """Whether a Korean sentence continues past the stop of a quotation, as in "왜?"라고."""
    following = re.sub(r"\s+", " ", unicodedata.normalize("NFC", text[end : end + 20]))
    return bool(_QUOTATIVE.match(following))


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """Cut an overlong sentence at the best marks that it has, and failing those, anywhere."""
    is_overlong = end - start > LONGEST_SENTENCE
    while is_overlong and end - start > PIECE:
        earliest, latest = start + PIECE // 4, start + PIECE
        marks = (list(cut.finditer(text, earliest, latest)) for cut in _CUTS)
        stop = next((found[-1].end() for found in marks if found), latest)
        yield trimmed(text, start, stop)
        start = stop
        while start < end and text[start].isspace():
            start += 1
    yield start, end


def _marker(line: str) -> str:
    match = _BULLET.match(line) or _NUMBER.match(line)
    return match[0] if match else ""


def _is_markup(line: str) -> bool:
    """Whether a line is a Markdown heading or table row."""
    return bool(re.match(r"#{1,6}\s|\|.*\|\Z", line))


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _columns(line: str) -> int:
    if line.isascii() or len(line) > WIDEST_WRAP:
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(c) in "WF" for c in line)
