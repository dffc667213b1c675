import gzip
import json
import unicodedata
from collections import Counter
from types import SimpleNamespace

import pytest

from nlprepro import InputError
from nlprepro.common.data.download import is_present
from nlprepro.common.training.progress import speaking
from nlprepro.snowball.data.corpus import NameSource, read_corpus
from nlprepro.snowball.data.dataset import chairperson_queries, load_dataset
from nlprepro.snowball.data.mentions import NameList, locate
from nlprepro.snowball.data.ner import entity_spans
from nlprepro.snowball.data.reading import Reader
from nlprepro.snowball.data.rows import make_instance
from nlprepro.snowball.datasets import RE_DOCRED
from nlprepro.snowball.instances import CorpusIndex, Instance

TOKENS = ["Ann", "met", "Ann", "at", "Big", "Co", "."]


@pytest.mark.parametrize(
    ("text", "head", "tail", "spans"),
    [
        ("Ann left, and later Ann joined Acme.", "Acme", "Ann", ((31, 35), (20, 23))),
        ("Apple Records sued Apple.", "Apple Records", "Apple", ((0, 13), (19, 24))),
        ("The Annual prize went to Ann.", "prize", "Ann", ((11, 16), (25, 28))),
        ("ACME  Ltd hired Ann.", "Acme Ltd", " ann ", ((0, 9), (16, 19))),
        ("한빛전자의 회장은 김민준이다.", "한빛전자", "김민준", ((0, 4), (10, 13))),
        ("한빛전자는 한빛에서 갈라졌다.", "한빛", "갈라졌다", ((6, 8), (11, 15))),
        ("LG는 구인회가 세웠다.", "LG", "구인회", ((0, 2), (4, 7))),
        ("王明是华光的董事长", "华光", "王明", ((3, 5), (0, 2))),
    ],
)
def test_names_are_found(text, head, tail, spans):
    instance = locate(text, head, tail)
    assert (instance.head_span, instance.tail_span) == spans


def test_a_position_wins_over_the_name():
    instance = make_instance(
        TOKENS, {"name": "nobody", "pos": [4, 6]}, {"name": "Ann", "pos": [0, 1]}
    )
    assert (instance.head, instance.tail_span) == ("Big Co", (0, 3))


def test_positions_survive_decomposed_hangul():
    tokens = [unicodedata.normalize("NFD", word) for word in ("어제", "김민준", "한빛전자")]
    instance = make_instance(tokens, {"pos": [2, 3]}, {"pos": [1, 2]})
    assert (instance.head, instance.tail) == ("한빛전자", "김민준")


@pytest.mark.parametrize(
    ("head", "tail", "message"),
    [
        ({"name": "Bob"}, {"name": "Ann"}, "the head 'Bob' is not in the sentence"),
        ({"name": "Ann"}, {"name": "Bi"}, "the tail 'Bi' is not in the sentence"),
        ({"pos": [4, 6]}, {"pos": [5, 7]}, "the head and the tail overlap"),
        ({"name": "Big Co"}, {"name": "Co"}, "the head and the tail overlap"),
        ({"pos": [6, 8]}, {"pos": [0, 1]}, r"the head's position \[6, 8\] is out of range"),
        ({"pos": [0, 1]}, {"pos": [-1, 2]}, "the tail's position .* is out of range"),
        ({"pos": [2, 2]}, {"pos": [0, 1]}, "the head's position .* is out of range"),
        ({"pos": "0-1"}, {"pos": [0, 1]}, "the head's position .* is out of range"),
        (None, {"pos": [0, 1]}, "the head is blank"),
        ([1, 2], {"pos": [0, 1]}, "a name is a list"),
    ],
)
def test_a_bad_row_is_named(tmp_path, head, tail, message):
    rows = [{"h": {"pos": [0, 1]}, "t": {"pos": [4, 6]}}, {"h": head, "t": tail}]
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps({"tokens": TOKENS} | row) + "\n" for row in rows))
    with pytest.raises(InputError, match=f"rows.jsonl, row 2: {message}"):
        Reader().labelled(path)


def test_fewrel_gives_its_first_mention_and_no_empty_id(tmp_path):
    head = ["ann", "Q1", [[0], [2]]]
    rows = [{"tokens": TOKENS, "h": head, "t": ["big co", id_, [[4, 5]]]} for id_ in ("Q2", "")]
    (tmp_path / "f.json").write_text(json.dumps({"P108": rows}))
    found = Reader().labelled(tmp_path / "f.json")
    assert found.relations == ["P108"] * 2
    assert [(each.head_span, each.tail, each.ids) for each in found.instances] == [
        ((0, 3), "Big Co", ("Q1", "Q2")),
        ((0, 3), "Big Co", None),
    ]


def test_docred_gives_the_closest_mentions_within_a_sentence(tmp_path):
    places = [[(0, 0, 1), (0, 2, 3)], [(0, 4, 6)], [(1, 0, 1)]]
    document = {
        "vertexSet": [[{"sent_id": s, "pos": [a, b]} for s, a, b in each] for each in places],
        "labels": [{"h": 1, "t": 0, "r": "P488"}, {"h": 1, "t": 2, "r": "P17"}],
        "sents": [TOKENS, ["Peru"]],
    }
    (tmp_path / "d.json.gz").write_bytes(gzip.compress(json.dumps([document] * 2).encode()))
    found = Reader().labelled(tmp_path / "d.json.gz")
    assert found.relations == ["P488"] * 2
    assert found.instances[1] == Instance(" ".join(TOKENS), (15, 21), (8, 11))


def test_re_docred_has_the_chairperson_queries():
    if not is_present(RE_DOCRED):
        pytest.skip("needs `repro data fetch re-docred`")
    # Its makers' files have 27 + 19 such facts within a sentence; some stand in two sentences.
    assert len({each.pair for each in chairperson_queries().instances}) in range(44, 52)


def test_pairs_go_by_ids_where_both_have_them():
    def row(head, ids):
        return Instance(f"{head} x B", (0, len(head)), (len(head) + 3, len(head) + 4), ids)

    rows = [row("A", ("1", "2")), row("Alias", ("1", "2")), row("A", ("9", "2")), row("a", None)]
    pairs = CorpusIndex([*rows, Instance.joining("B", "x", "A")]).pairs
    assert pairs.rows(rows[:1]).tolist() == [0, 1, 3]
    assert pairs.rows(rows[3:]).tolist() == [0, 2, 3]


def test_listed_names_take_particles_but_not_other_words():
    found = NameList({"한빛", "한빛전자", "서울", "Ann"}).find(
        ["한빛전자에서는 서울대와 한빛을 Anna"]
    )
    assert found == [[(0, 4), (13, 15)]]


def test_raw_text_gives_both_orders_of_each_pair(tmp_path):
    (tmp_path / "a.txt").write_text("No name here.\n\nAnn is the chair\nof Acme. Bob met Bob.\n")
    found = read_corpus(tmp_path, Reader(), NameSource(["Ann", "Bob"], ["Acme"]))
    assert {(each.head, each.tail) for each in found.instances} == {
        ("Ann", "Acme"),
        ("Acme", "Ann"),
    }
    assert (found.instances[0].text, found.sources[0]) == (
        "Ann is the chair of Acme.",
        ("a.txt", 3),
    )


def test_tags_become_whole_words():
    encoding = SimpleNamespace(
        word_ids=[0, 0, 1, 2, 3, 3, 4],
        offsets=[(0, 2), (2, 5), (6, 9), (10, 13), (14, 16), (16, 18), (19, 22)],
    )
    labels = ["B-PER", "O", "I-PER", "B-PER", "O", "I-ORG", "I-ORG"]
    assert entity_spans(encoding, labels) == [(0, 9), (10, 13), (19, 22)]


def test_the_sample_is_large_and_varied():
    dataset = load_dataset(None, Reader())
    corpus = Reader().labelled(dataset.corpus)
    everything = (dataset.old + dataset.new + corpus).instances
    assert len(dataset.relations) >= 16
    assert {"founder", "chief executive", "member"} <= set(dataset.old.relations)
    assert len({each.sentence for each in everything}) >= 800
    wordings = Counter(e.text.replace(e.head, "H").replace(e.tail, "T") for e in everything)
    assert len(wordings) > 0.99 * len(everything)
    assert len({each.pair for each in corpus.instances}) < 0.7 * len(corpus)


def test_a_folders_files_keep_their_paths_and_those_left_out_are_named(tmp_path, capsys):
    for name in ("2023/a.txt", "2024/a.txt", "b.md", "c.docx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Mina leads Halden.\n")
    with speaking():
        corpus = read_corpus(tmp_path, Reader(), NameSource(["Mina", "Halden"]))
    assert {name for name, _ in corpus.sources} == {"2023/a.txt", "2024/a.txt", "b.md"}
    assert "c.docx" in capsys.readouterr().err
