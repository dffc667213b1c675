"""Summarise a folder of articles, and again after training: summarise_folder.py FOLDER pairs.csv"""

import sys
from pathlib import Path

from nlprepro.bertsum import BertSum, Ranker
from nlprepro.common.data import read_table, read_text

folder, pairs = sys.argv[1:]
articles = [read_text(path) for path in sorted(Path(folder).glob("*.txt"))]
untrained = Ranker().predict(articles)

table = read_table(pairs, ["text", "summary"])
model = BertSum().fit(table.column("text"), table.column("summary"))
trained = model.predict(articles)
for before, after in zip(untrained, trained, strict=True):
    print(f"With no training:\n{before}\n\nTrained:\n{after}\n")
