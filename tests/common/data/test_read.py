import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
import zipfile
from compression import zstd

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro.common.data import limits, read_table, read_texts
from nlprepro.common.errors import InputError

CLEAN = 'text,label\n"good, fine",NA\n좋다,007\n'
PAIRS = [("good, fine", "NA"), ("좋다", "007")]
RECORDS = [{"text": text, "label": label} for text, label in PAIRS]


def pairs(path, **options):
    table = read_table(path, ["text", "label"], **options)
    return list(zip(table.column("text"), table.column("label"), strict=True))


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


SAME_TABLE = {
    "clean.csv": CLEAN,
    "capitals.CSV": CLEAN,
    "excel.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "no-break-space.csv": CLEAN.replace(" ", "\xa0"),
    "title.csv": 'Reviews, "first" batch\n\n' + CLEAN,
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "semicolons.csv": "sep=;\n TEXT;Label \ngood, fine;NA\n;\n  \n좋다;007\n;\n",
    "spaced.csv": 'label, "text"\nNA, "good, fine"\n007, 좋다',
    "trailing.csv": 'text,label,\n"good, fine",NA,\n좋다,007,,\n',
    "joined.csv": 'text,label\n"good, fine",NA\ntext,label\n좋다,007\n',
    "tabs.txt": "id\ttext\tlabel\n1\tgood, fine\tNA\n2\t좋다\t007\n",
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "lists.json": '{"text": ["good, fine", "좋다"], "label": ["NA", "007"]}',
    "pandas.json": '{"text": {"0": "good, fine", "1": "좋다"}, "label": {"0": "NA", "1": "007"}}',
    "lines.json": "\n\n".join(map(json.dumps, RECORDS)),
    "keys.jsonl": '{"text": "good, fine", "label": "NA"}\n{"Text": "좋다", "label ": "007"}\n',
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.json.zst": zstd.compress(json.dumps(RECORDS).encode()),
    "a.zip": zipped({"export/a.csv": CLEAN, "__MACOSX/._a.csv": ""}),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_file_as_people_save_it(save, name):
    assert pairs(save(name, SAME_TABLE[name])) == PAIRS


REFUSALS = {
    "empty.csv": ("", "is empty"),
    "header.csv": ("text,label\n\n", "is empty"),
    "empty.json": ("[]", "is empty"),
    "names.csv": ("리뷰;평점\na, b, c;1\n", "it has '리뷰', '평점'. Put the expected names"),
    "index.csv": (",review,label\n0,a,b\n", "no column 'text'; it has 'review', 'label'"),
    "single.csv": ("review\na, b\nc\n", r"it has 'review'\."),
    "twice.csv": ("text,label,label\na,b,c\n", "2 columns named 'label'"),
    "comma.csv": ("text,label\na,x\ngood, fine,x\n", "row 3: there are 3 values"),
    "quote.csv": ('text,label\na,x\n"open,x\nb,y\n', "row 3: a value opens with a quotation"),
    "korean.csv": (CLEAN.encode("cp949"), "line 3.*--encoding.*cp949.*cp1252"),
    "late.csv": (b"text,label\n" + b"a,b\n" * 9000 + b"\xe9,b\n", "line 9002"),
    "broken.jsonl": ('{"text": "a", "label": 1}\n{"text": oops}\n', "line 2: not valid JSON"),
    "strings.json": ('["a", "b"]', "row 1: each row must be an object"),
    "multi.jsonl": ('{"text": "a", "label": ["x", "y"]}', "row 1: the label is a list"),
    "deep.json": ("[" * 1_000_000, "nested deeper"),
    "deep.jsonl": ('{"text": "a", "label": 1, "x": ' + "[" * 200 + "]" * 200 + "}", "nested"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "damaged"),
    "plain.csv.zst": (CLEAN, "damaged"),
    "two.zip": (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 2 files"),
    "fake.xlsx": (CLEAN, "cannot be read as a workbook"),
    "fake.parquet": (CLEAN, "cannot be read as Parquet"),
    "notes.pdf": (CLEAN, "no known extension"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(save, name):
    content, cause = REFUSALS[name]
    with pytest.raises(InputError, match=cause) as error:
        pairs(save(name, content))
    assert name in str(error.value)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        pairs(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="is not a file"):
        pairs(tmp_path)


def test_every_column_and_the_row_numbers_are_kept(save):
    path = save("a.csv", 'Title\nID,Body,Note\n1,"two\nlines",x\n\n2,short\n')
    table = read_table(path, {"text": ("article", "body")}, optional=["note", "split"])
    assert table.header == ["ID", "Body", "Note"]
    assert table.rows == [["1", "two\nlines", "x"], ["2", "short", ""]]
    assert table.row_numbers == [3, 5]
    assert table.positions == {"text": 1, "note": 2}


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-8-sig"])
def test_a_named_encoding(save, encoding):
    assert pairs(save("a.csv", CLEAN.encode(encoding)), encoding=encoding) == PAIRS


def test_an_unknown_encoding(save):
    with pytest.raises(InputError, match="--encoding 'korean-ish'"):
        pairs(save("a.csv", CLEAN), encoding="korean-ish")


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ('"Great" film\tx\nplain\tx\n', ['"Great" film', "plain"]),
        ('"opens\tx\ncloses"\tx\n', ['"opens', 'closes"']),
        ('"two\nlines"\tx\n"say ""no"""\tx\n', ["two\nlines", 'say "no"']),
    ],
)
def test_tsv_with_and_without_quoting(save, body, texts):
    assert pairs(save("a.tsv", "text\tlabel\n" + body)) == [(text, "x") for text in texts]


def test_json_keeps_nested_values_and_survives_half_an_emoji(save):
    path = save("a.jsonl", '\n{"text": "cut \\ud83d", "targets": [{"span": [0, 1]}]}\n')
    table = read_table(path, ["text", "targets"])
    assert table.column("text") == ["cut \ufffd"]
    assert table.values("targets") == [[{"span": [0, 1]}]]
    assert table.row_numbers == [2]


def test_parquet(tmp_path):
    pq.write_table(pa.table({"text": ["a", None], "label": [1.0, None]}), tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == [("a", "1"), ("", "")]


def test_a_workbook_as_people_keep_it(tmp_path):
    rows = [["Reviews"], [], [None, "Text", "label "], [None, "a", 1], [None, 2024], [None, "c"]]
    book = workbook(Cover=[["Read me"]], Data=rows, Old=[["text", "label"], ["z", 0]])
    book["Old"].sheet_state = "hidden"
    book["Data"].merge_cells("C4:C5")
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == [("a", "1"), ("2024", "1"), ("c", "")]
    assert read_table(tmp_path / "a.xlsx", ["text"]).row_numbers == [4, 5, 6]


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = tmp_path / "a.xlsx"
    workbook(May=[["text", "label"], ["a", "x"]], June=[["text", "label"], ["b", "y"]]).save(path)
    with pytest.raises(InputError, match=r"'May', 'June'\. Choose one with --sheet"):
        pairs(path)
    with pytest.raises(InputError, match=r"no sheet 'July'.*'May', 'June'"):
        pairs(path, sheet="July")
    assert pairs(path, sheet="june") == pairs(path, sheet="2") == [("b", "y")]


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    book = workbook(Data=[["text", "label"], ["a", "x"]])
    book["Data"]["XFD1048576"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="limit"):
        pairs(tmp_path / "a.xlsx")


def test_a_long_article_is_within_the_limits(save):
    assert pairs(save("a.csv", f"text,label\n{'x' * 500_000},a\n")) == [("x" * 500_000, "a")]


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("MAX_BYTES", "a.csv.gz"),
        ("MAX_BYTES", "a.xlsx"),
        ("MAX_ROWS", "a.csv.gz"),
        ("MAX_ROWS", "a.parquet"),
        ("MAX_CELLS", "a.csv.gz"),
        ("MAX_CELLS", "a.xlsx"),
        ("MAX_FIELD_LENGTH", "a.parquet"),
        ("MAX_LINE_LENGTH", "a.csv.gz"),
    ],
)
def test_past_a_limit_comes_a_refusal(save, tmp_path, monkeypatch, limit, name):
    rows = [["long " * 1000 + str(number), "x"] for number in range(40)]
    save("a.csv.gz", gzip.compress("\n".join(map(",".join, [["text", "label"], *rows])).encode()))
    workbook(Data=[["text", "label"], *rows]).save(tmp_path / "a.xlsx")
    pq.write_table(
        pa.table(list(zip(*rows, strict=True)), ["text", "label"]), tmp_path / "a.parquet"
    )
    assert len(pairs(tmp_path / name)) == 40
    monkeypatch.setattr(limits, limit, 50_000 if limit == "MAX_BYTES" else 30)
    with pytest.raises(InputError, match="over the limit"):
        pairs(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "\ufeffone, 1\r\n\r\ntwo\u2028too\n", ["one, 1", "", "two\u2028too"]),
        ("a.csv", "id,text\n1,one\n2,\n,\n", ["one", ""]),
        ("a.csv", 'text\none, 1\n\n"two, 2"\n""\n\n', ["one, 1", "", "two, 2", ""]),
        ("a.jsonl", '{"text": ""}\n{"text": null}\n', ["", ""]),
    ],
)
def test_texts_to_predict_keep_their_empty_rows(save, name, content, texts):
    assert read_texts(save(name, content)).column("text") == texts


def test_naming_a_column_makes_a_txt_file_a_table(save):
    path = save("a.txt", "id\tdocument\n1\tone\n")
    assert read_texts(path, text_column="document").column("text") == ["one"]


@settings(derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(st.text("ab한 ,;|\"'\n\r\\\u2028", max_size=8), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    preamble=st.sampled_from(["", "\ufeff", "A title\r\n\r\n"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(
    tmp_path_factory, texts, delimiter, quoting, preamble
):
    expected = [(text, "x") for text in texts]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(preamble)
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
            [("text", "label"), *expected]
        )
    assert pairs(path) == expected


PIECES = ["text", "label", '"text"', '"label"', *',;\t\n\r" {}[]:1\0', "\ufeff", "```"]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    start=st.sampled_from(["", "text,label\n", "text\tlabel\n", "text\n", '{"text":1,"label":']),
    pieces=st.lists(st.sampled_from(PIECES), max_size=12),
    suffix=st.sampled_from(["csv", "tsv", "json"]),
)
def test_any_content_gives_a_table_or_a_message(tmp_path_factory, start, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"anything.{suffix}"
    path.write_bytes((start + "".join(pieces)).encode())
    try:
        table = read_table(path, ["text"], optional=["label"])
    except InputError:
        return
    assert {len(row) for row in table.rows} == {len(table.header)}


def test_columns_that_options_choose_are_named_with_them(save):
    with pytest.raises(InputError, match="Choose with --text-column and --label-column"):
        read_table(save("other.csv", "a,b\n1,2\n"), {"text": "text", "label": "label"})


def test_lines_that_end_in_a_bare_return_count_against_the_limit(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="limit of 5 rows"):
        read_texts(save("old-mac.txt", "a\r" * 9))
