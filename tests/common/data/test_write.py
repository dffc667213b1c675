import csv
import json
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro.common.data import check_output, read_table, read_texts, write_table
from nlprepro.common.data.table import Layout, Table
from nlprepro.common.errors import InputError
from nlprepro.common.files import replacing

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "{=1+1}", "<r>x</r>", "mailto:a@b"]


def table_of(header, rows):
    return Table("in.csv", header, rows, list(range(len(rows))), {}, Layout(".csv"))


def test_csv_has_a_byte_order_mark_and_replaces_no_column(save, tmp_path):
    table = read_texts(save("in.csv", "Text;Label\n좋다;old\n"))
    write_table(tmp_path / "out.csv", table, {"label": ["new"], "p": np.array([0.5])})
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert written == "\ufeffText;Label;label_2;p\r\n좋다;old;new;0.5\r\n"


def test_json_lines_keep_types_and_repeated_columns(tmp_path):
    table = table_of(["id", "note", "note"], [[7, date(2020, 1, 2), float("nan")]])
    write_table(tmp_path / "out.jsonl", table, {"p": [{"a": 1.0}], "known": np.array([True])})
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {
        "id": 7,
        "note": "2020-01-02",
        "note_2": None,
        "p": {"a": 1.0},
        "known": True,
    }


def test_csv_defuses_formulas_and_leaves_numbers(tmp_path):
    harmless = ["-1", "+0.5", "-1e-05", "-", "a=b"]
    rows = [[text] for text in FORMULAS[:6] + harmless]
    write_table(tmp_path / "out.csv", table_of(["=head"], rows), {})
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for [cell] in csv.reader(file)]
    assert cells == ["'=head", *("'" + text for text in FORMULAS[:6]), *harmless]


def test_xlsx_holds_text_as_text(tmp_path):
    write_table(tmp_path / "out.xlsx", table_of(["text"], [[text] for text in FORMULAS]), {})
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [cell.value for cell in cells] == FORMULAS
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_xlsx_keeps_numbers_dates_and_long_ids(tmp_path):
    row = [7, 0.5, True, date(2020, 1, 2), "007", 12345678901234567, None]
    write_table(tmp_path / "out.xlsx", table_of(list("abcdefg"), [row]), {})
    assert read_table(tmp_path / "out.xlsx", ["a"]).rows == [[*row[:5], "12345678901234567", None]]


def test_a_text_too_long_for_excel_is_refused_not_cut(save):
    path = save("out.xlsx", "earlier")
    with pytest.raises(InputError, match=r"row 2.*32,767"):
        write_table(path, table_of(["text"], [["x" * 40_000]]), {})
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "earlier"


def test_an_input_is_refused_under_any_name(save, tmp_path):
    source = save("in.csv", "text\na\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "sub").mkdir()
    for name in ("in.csv", "soft.csv", "hard.csv", "sub/../in.csv", "new/../in.csv"):
        with pytest.raises(InputError, match="is an input"):
            check_output(tmp_path / name, [source])
    check_output(tmp_path / "new/folder/out.XLSX", [source, "hf:owner/name"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.pdf", r"\.xlsx"), ("folder.csv", "is a folder"), ("file/out.csv", "no writable folder")],
)
def test_an_impossible_output_is_refused_early(save, tmp_path, name, cause):
    save("file", "")
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, [])


def test_an_interrupted_write_leaves_the_earlier_file(save):
    path = save("a.csv", "earlier")

    def write_half():
        with replacing(path) as temporary:
            temporary.write_text("ha")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("a1한😀 ,;\"<&=+-@'\n\\\x1b", max_size=8), min_size=1, max_size=5))
def test_what_is_written_is_read_back(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_table(path, table_of(["text"], [[text] for text in texts]), {"n": range(len(texts))})
    assert read_texts(path).column("text") == texts
