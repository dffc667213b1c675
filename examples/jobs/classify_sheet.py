"""Label the rest of a partly labelled sheet: classify_sheet.py reviews.xlsx answers.xlsx"""

import sys

from nlprepro.common.data import normalise_labels, read_table, write_table
from nlprepro.textgcn import TextGCN

sheet, output = sys.argv[1:]
table = read_table(sheet, ["text", "label"])
labels, _ = normalise_labels(table.values("label"))
model = TextGCN().fit(table.column("text"), labels)  # a blank label marks a text to predict for
write_table(output, table, {"predicted_label": model.transduction_})
