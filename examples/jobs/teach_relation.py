"""Find a relation's facts: teach_relation.py RELATION examples.csv FOLDER facts.jsonl [names.txt]

Without a list of names, a named-entity model finds the English ones.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from nlprepro.common.data import read_table, read_text
from nlprepro.snowball import Snowball

relation, examples, folder, output, *lists = sys.argv[1:]
table = read_table(examples, ["text", "head", "tail"])
rows = zip(table.column("text"), table.column("head"), table.column("tail"), strict=True)
texts = [read_text(path) for path in sorted(Path(folder).glob("*.txt"))]
names = [name for path in lists for name in read_text(path).splitlines()]
model = Snowball().fit(rows, texts, relation=relation, names=names)
lines = [json.dumps(asdict(fact), ensure_ascii=False) + "\n" for fact in model.facts_]
Path(output).write_text("".join(lines), encoding="utf-8")
