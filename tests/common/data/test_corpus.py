import gzip
import json
import subprocess
import sys
from collections import Counter

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nlprepro.common.data import load_corpus
from nlprepro.common.errors import InputError

TWO_CLASSES = "text,label\na,x\nb,y\n"
TWENTY = "text,label\n" + "".join(f"text {n},{'xy'[n % 2]}\n" for n in range(20))


def rows_of(corpus):
    return list(zip(corpus.texts, corpus.labels, corpus.splits, strict=True))


@pytest.mark.parametrize(("dataset", "name"), [(None, "sample"), ("Sample-KO", "sample-ko")])
def test_the_samples(dataset, name):
    corpus = load_corpus(dataset, text_column="ignored", encoding="cp949")
    assert (corpus.name, corpus.kind, corpus.held_out, corpus.notes) == (name, "sample", False, [])


def test_a_stratified_fifth_is_held_out(save):
    path = save("Reviews.csv", TWENTY + "lone,z\nunknown,\n")
    corpus = load_corpus(str(path))
    assert (corpus.name, corpus.kind, corpus.held_out) == ("Reviews.csv", "user", True)
    assert Counter(corpus.labels[row] for row in corpus.rows("test")) == {"x": 2, "y": 2}
    assert rows_of(corpus)[20:] == [("lone", "z", "train"), ("unknown", None, "unlabelled")]
    assert (corpus.origins[21].file, corpus.origins[21].row) == ("Reviews.csv", 23)
    assert corpus.inputs == [path]
    assert load_corpus(path).splits == corpus.splits != load_corpus(path, seed=1).splits


def test_a_split_column_and_other_column_names(save):
    path = save(
        "a.csv", "Body,Stars,Split\na,1,Train\nb,2,training\nc,1,dev \nd,2,test\ne,,test\nf,,"
    )
    corpus = load_corpus(path, text_column="body", label_column="stars")
    assert corpus.splits == ["train", "train", "validation", "test", "unlabelled", "unlabelled"]
    assert not corpus.held_out


def test_a_folder_of_splits_in_several_formats(save, tmp_path):
    save("set/Train.csv", TWO_CLASSES)
    save("set/dev.jsonl.gz", gzip.compress(b'{"text": "c", "label": "X"}'))
    save("set/test.tsv", "label\ttext\ny\td\n")
    save("set/train.py", "print()")
    corpus = load_corpus(tmp_path / "set")
    assert corpus.name == "set"
    assert rows_of(corpus)[2:] == [("c", "x", "validation"), ("d", "y", "test")]
    assert [path.name for path in corpus.inputs] == ["Train.csv", "dev.jsonl.gz", "test.tsv"]


def test_a_test_file_without_labels_is_predicted_and_not_scored(save, tmp_path):
    save("set/train.csv", TWENTY)
    save("set/test.csv", "id,text\n1,new\n")
    corpus = load_corpus(tmp_path / "set")
    assert Counter(corpus.splits) == {"train": 16, "test": 4, "unlabelled": 1}
    assert corpus.notes[0].startswith("test.csv has no column 'label'")
    [path] = corpus.write_filled(tmp_path / "out", [("y", 0.75)] * 21)
    assert (
        path.read_text("utf-8-sig")
        == "id,text,label,label_is_predicted,label_probability\n1,new,y,true,0.75\n"
    )


def test_class_folders_even_with_a_class_called_train(save, tmp_path):
    for name in (
        "bus/1.txt",
        "bus/2.TXT",
        "train/1.txt",
        "bus/.DS_Store",
        "bus/3.pdf",
        "README.txt",
    ):
        save(f"set/{name}", name)
    corpus = load_corpus(tmp_path / "set")
    assert corpus.texts == ["bus/1.txt", "bus/2.TXT", "train/1.txt"]
    assert corpus.labels == ["bus", "bus", "train"]
    assert "'3.pdf'" in corpus.notes[0]


def test_class_folders_inside_split_folders(save, tmp_path):
    for name in ("train/neg", "train/pos", "train/unsup", "test/pos"):
        save(f"set/{name}/1.txt", name)
    assert sorted(rows_of(load_corpus(tmp_path / "set"))) == [
        ("test/pos", "pos", "test"),
        ("train/neg", "neg", "train"),
        ("train/pos", "pos", "train"),
        ("train/unsup", None, "unlabelled"),
    ]


def test_doubtful_rows_are_counted_and_kept(save):
    train = save("train.csv", "text,label\na,x\na,y\nb,y\n,x\n")
    corpus = load_corpus(train, test=save("gold.csv", "text,label\nb,y\nc,z\n"))
    assert corpus.splits == ["train"] * 4 + ["test"] * 2
    assert corpus.notes == [
        "Empty texts: 1 (first: train.csv, row 5).",
        "Test texts that are also training texts: 1 (first: gold.csv, row 2).",
        "Texts with conflicting labels: 1 (first: train.csv, row 3).",
        "Test texts of classes that training lacks ('z'): 1 (first: gold.csv, row 3).",
    ]


def test_a_given_test_file_replaces_the_datasets_own(save):
    path = save("a.csv", "text,label,split\na,x,train\nb,y,train\nc,x,test\n")
    corpus = load_corpus(path, test=save("b.csv", "text,label\nd,y\n"))
    assert corpus.texts == ["a", "b", "d"]
    assert corpus.notes[0] == "--test replaces the test texts of a.csv (1)."


def test_a_limit_samples_each_split_and_leaves_two_classes(save):
    path = save("a.csv", TWENTY.replace(",y", ",x") + "rare,y\n" + "p,\nq,\nr,\n")
    corpus = load_corpus(path, limit=2)
    assert Counter(corpus.splits) == {"train": 2, "test": 2, "unlabelled": 2}
    assert {corpus.labels[row] for row in corpus.rows("train")} == {"x", "y"}
    assert corpus.texts == load_corpus(path, limit=2).texts


def test_test_labels_do_not_choose_the_sample(save):
    train = save("train.csv", TWO_CLASSES)
    first = load_corpus(train, test=save("a.csv", TWENTY), limit=5)
    second = load_corpus(train, test=save("b.csv", TWENTY.replace(",y", ",x")), limit=5)
    assert first.texts == second.texts


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("text,label\na,x\nb,X\n", {}, "only one class"),
        ("text,label\na,\n", {}, "no training row with a label"),
        ("text,label\n,x\n,y\n", {}, "Every training text"),
        (TWO_CLASSES, {}, "too few different texts"),
        (TWENTY, {"label_column": "stars"}, "no column 'stars'.*--label-column"),
        (TWENTY, {"label_column": "text"}, "both the text and the label"),
        (TWENTY, {"limit": 1}, "--limit"),
        (TWENTY, {"test": "gone.csv"}, "gone.csv does not exist"),
        ("text,label,split\na,x,train\nb,y,tset\n", {}, "row 3: unknown split 'tset'"),
        ("text,label,split\na,x,train\nb,y,\n", {}, "row 3: no split"),
    ],
)
def test_refusals(save, content, options, cause):
    with pytest.raises(InputError, match=cause):
        load_corpus(save("a.csv", content), **options)


def test_unknown_datasets_and_unusable_folders(save, tmp_path):
    with pytest.raises(InputError, match=r"Unknown dataset 'imbd'.*mr, r8"):
        load_corpus("imbd")
    with pytest.raises(InputError, match=r"such as train\.csv"):
        load_corpus(tmp_path)
    save("train.csv", TWENTY)
    save("train.tsv", TWENTY)
    with pytest.raises(InputError, match="two train files"):
        load_corpus(tmp_path)


def test_nothing_is_written_without_blanks(save, tmp_path):
    assert (
        load_corpus(save("a.csv", TWENTY)).write_filled(tmp_path / "out", [("x", 0.75)] * 20) == []
    )
    assert not (tmp_path / "out").exists()


def test_a_csv_comes_back_with_only_its_blanks_filled(save, tmp_path):
    corpus = load_corpus(save("a.csv", "id;Label;text\n01;X ;a\n02;x;b\n03;y;c\n04; ;d\nTotal;;\n"))
    [path] = corpus.write_filled(tmp_path / "out", [("y", 0.75)] * len(corpus.texts))
    assert path.name == "a.filled.csv"
    assert path.read_text("utf-8-sig").splitlines() == [
        "id;Label;text;label_is_predicted;label_probability",
        "01;X ;a;false;",
        "02;x;b;false;",
        "03;y;c;false;",
        "04;y;d;true;0.75",
        "Total;;;false;",
    ]


def test_filling_follows_the_rows_through_a_limit(save, tmp_path):
    corpus = load_corpus(save("a.csv", TWENTY + "p,\nq,\nr,\n"), limit=2)
    [path] = corpus.write_filled(tmp_path, [(text.upper(), 0.75) for text in corpus.texts])
    sampled = {corpus.texts[row] for row in corpus.rows("unlabelled")}
    assert path.read_text().splitlines()[21:] == [
        f"{text},{text.upper()},true,0.75" if text in sampled else f"{text},,false,"
        for text in "pqr"
    ]


def test_two_tables_of_one_name_both_come_back(save, tmp_path):
    corpus = load_corpus(save("a/x.csv", TWENTY + "p,\n"), test=save("b/x.csv", TWENTY + "q,\n"))
    paths = corpus.write_filled(tmp_path, [("x", 0.75)] * 42)
    assert [path.name for path in paths] == ["x.filled.csv", "x.filled-2.csv"]


def test_numeric_labels_come_back_as_numbers(save, tmp_path):
    rows = [["a", 1], ["b", 1], ["c", 0], ["d", None]]
    records = [{"text": text, "label": label} for text, label in rows]
    book = openpyxl.Workbook()
    book.active.title = "리뷰"
    for row in [["text", "label"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    save("a.json", json.dumps(records))
    schema = pa.schema({"text": pa.string(), "label": pa.int8()})
    pq.write_table(pa.Table.from_pylist(records, schema), tmp_path / "a.parquet")

    def filled(name):
        return load_corpus(tmp_path / name).write_filled(tmp_path / "out", [("0", 0.75)] * 4)[0]

    expected = {"text": "d", "label": 0, "label_is_predicted": True, "label_probability": 0.75}
    assert list(openpyxl.load_workbook(filled("a.xlsx"))["리뷰"].values)[-1] == (
        *expected.values(),
    )
    assert json.loads(filled("a.json").read_text())[-1] == expected
    parquet = pq.read_table(filled("a.parquet"))
    assert (parquet.to_pylist()[-1], parquet["label"].type) == (expected, pa.int8())


def test_loading_a_table_imports_nothing_heavy():
    script = (
        "import sys\n"
        "from nlprepro.common.data import load_corpus\n"
        "load_corpus(None)\n"
        "assert not {'torch', 'sklearn', 'pandas', 'pyarrow', 'datasets'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_labels_that_a_run_filled_in_are_never_scored(save):
    rows = [f"text {n},{'ab'[n % 2]},{n >= 10}" for n in range(60)]
    corpus = load_corpus(save("a.filled.csv", "\n".join(["text,label,label_is_predicted", *rows])))
    assert len(corpus.rows("train")) == 58
    assert max(corpus.rows("test")) < 10
    assert "50 labels" in corpus.notes[0]
