"""Files like those that users bring, made from the samples."""

import csv
import json
import re
import shutil
from pathlib import Path

import openpyxl

ROOT = Path(__file__).parent.parent


def write_sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def reviews(language):
    """Give rows of text and label."""
    with (ROOT / f"common/data/sample/{language}.csv").open(encoding="utf-8-sig") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


def objects(path):
    return list(map(json.loads, Path(path).read_text("utf-8").splitlines()))


def pairs():
    return [(row["text"], row["summary"]) for row in objects(ROOT / "bertsum/sample/en.jsonl")]


def write_treebank(path):
    tags, trees = (objects(ROOT / f"probing/sample/{t}/dev.jsonl") for t in ("pos", "dependencies"))
    lines = []
    for tagged, tree in zip(tags, trees, strict=True):
        words = zip(tree["text"].split(), tagged["targets"], tree["targets"], strict=True)
        for number, (word, tag, edge) in enumerate(words, start=1):
            head = 0 if edge["label"] == "root" else edge["span2"][1]
            cells = number, word, "_", tag["label"], "_", "_", head, edge["label"], "_", "_"
            lines.append("\t".join(map(str, cells)))
        lines.append("")
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")


def write_articles(folder):
    Path(folder).mkdir()
    shutil.copy(ROOT / "examples/bertsum-article-en.txt", Path(folder, "a.txt"))
    Path(folder, "b.txt").write_text("\n\n".join(text for text, _ in pairs()), "utf-8")


def write_word_vectors(name):
    text = " ".join(path.read_text("utf-8") for path in ROOT.glob("snowball/sample/*.csv"))
    words = set(re.findall("[a-z]+", text.lower()))
    vectors = (f"{word} {len(word)} {ord(word[0]) % 7} 1\n" for word in sorted(words))
    Path(name).write_text("".join(vectors))
