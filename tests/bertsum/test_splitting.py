import random
import textwrap
import unicodedata
from itertools import pairwise

import pytest

from nlprepro.bertsum.document import Document, as_documents
from nlprepro.common.data.sentences import LONGEST_SENTENCE, split_sentences
from nlprepro.common.errors import InputError

PROSE = [
    "The board met Dr. Park of the U.S. Geological Survey in Wexcombe on Monday.",
    "It costs $3.5 million, or about a fifth of what the Lower Ock Reservoir would have cost.",
    "Was it worth it?",
    "Most of the residents who spoke at the meeting thought so in the year 19.",
    "Work starts in May.",
]
KOREAN = [
    "두메리는 10년 동안 비어 있던 폐교를 원격 근무자를 위한 숙소와 사무실로 고쳐 문을 열었다.",
    "사업비는 12.5억 원이었다.",
    "주민들은 무엇을 바꾸었을까?",
]


def sentences(text):
    return Document.split(text).sentences()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [40, 55, 72, 80, 500])
def test_wrapping_changes_nothing(width, newline):
    assert sentences(newline.join(textwrap.wrap(" ".join(PROSE), width))) == PROSE


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("width", [25, 40, 500])
def test_korean(width, form):
    assert sentences(unicodedata.normalize(form, textwrap.fill(" ".join(KOREAN), width))) == KOREAN


def test_headings_and_lists():
    document = Document.split(
        "# Annual report\nSales rose in all of our regions. Costs fell.\n\n"
        "Outlook\n=======\nWe plan three things:\n- open a shop\n- hire ten people in the north "
        "and in the south, and\n  train them\n\n2. Risks\nThe weather may turn against the harvest."
        "\n1) Frost is likely.\n2) Hail is not.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
    )
    found = document.sentences()
    assert [found[i] for i in range(len(found)) if i not in document.headings] == [
        "Sales rose in all of our regions.",
        "Costs fell.",
        "open a shop",
        "hire ten people in the north and in the south, and train them",
        "The weather may turn against the harvest.",
        "Frost is likely.",
        "Hail is not.",
    ]
    assert [found[i] for i in sorted(document.headings)][:2] == ["Annual report", "Outlook"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Buy milk and bread on the way home", "Call the plumber about the leak", "Pay the rent"],
        ["오늘 회의는 세 시에 시작합니다", "자료는 미리 읽어 오세요", "끝나고 식사합니다"],
        ["the vote was close .", "it passed in the end .", "nobody cheered ."],
    ],
)
def test_lines_that_are_sentences(lines):
    assert sentences("\n".join(lines)) == lines


@pytest.mark.parametrize("text", ["and then we went " * 500, "비가 많이 왔다 " * 500, "x" * 5000])
def test_endless_text_is_cut_into_pieces(text):
    found = sentences(text)
    assert max(map(len, found)) <= LONGEST_SENTENCE
    assert "".join(found).replace(" ", "") == text.replace(" ", "")


def test_a_long_paragraph_loses_no_boundary():
    assert sentences(" ".join(PROSE * 100)) == PROSE * 100


def test_any_text_gives_ordered_trimmed_spans():
    generator = random.Random(0)
    parts = [*'ab.!?\n\r \t-#|"(😀다\x00\xa0\u2028\ud800', "Word", "1. ", ". A", "\n\n", " " * 300]
    for _ in range(1000):
        text = "".join(generator.choices(parts, k=generator.randint(0, 40)))
        document = Document.split(text)
        assert bool(document) == bool(text.strip())
        assert all(text[a:b] and text[a:b] == text[a:b].strip() for a, b in document.spans)
        assert all(left[1] <= right[0] for left, right in pairwise(document.spans))
        assert sum(each.count("Word") for each in document.sentences()) == text.count("Word")


def test_sentences_that_are_given_stay_whole():
    [document] = as_documents([[" One. Two\nlines. ", "", "Three"]])
    assert document.sentences() == ["One. Two lines.", "Three"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("One text.", "Put it in a list"),
        ([3], "Text 0 is of type int"),
        (["a" * 10_000_001], "limit"),
    ],
    ids=["string", "number", "huge"],
)
def test_what_is_no_list_of_texts_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        as_documents(texts)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "expected",
    [
        ["위원회는 2024. 3. 15. 회의를 열었다.", "안건은 셋이었다."],
        ['그는 "왜?"라고 물었다.', '여당은 "환영한다."고 말했다.', "고 김 교수의 뜻이었다."],
        ["왜 그럴까? 라고 물었다.", "라면을 먹었다."],
        ['A 12" pipe burst.', "Crews came.", 'A 6" pipe held.', 'He said "Go. Dig at 9" to us.'],
        ["It opened in 2020.", "3.5 million people came."],
    ],
)
def test_dates_quoted_speech_and_inches(expected, form):
    assert sentences(unicodedata.normalize(form, " ".join(expected))) == expected


def test_korean_headings_and_bullets():
    document = Document.split(
        "마을이 살아났다\n\n공원에 갔어요\n\n김밥을 먹었습니다\n\n사업 개요\n예산이 늘었다.\n"
        " ㅇ 빈집 증가로 안전 문제 발생\n ㅇ 예산은 12억 원"
    )
    found = document.sentences()
    assert [found[i] for i in sorted(document.headings)] == ["마을이 살아났다", "사업 개요"]
    assert found[-2:] == ["빈집 증가로 안전 문제 발생", "예산은 12억 원"]


def test_a_headline_over_a_byline_is_two_headings():
    text = "서울시, 심야버스 노선 확대\n김민수 기자 minsu\n\n서울시는 노선을 늘린다. 요금은 같다."
    spans, headings = split_sentences(text)
    assert (len(spans), headings) == (4, {0, 1})


def test_markdowns_front_matter_is_left_out():
    text = "---\ntitle: Cache notes\ndate: 2027-01-02\n---\nWe moved it. It works."
    assert [text[a:b] for a, b in split_sentences(text)[0]] == ["We moved it.", "It works."]
