"""Extractive summarisation is a yes or no for each sentence. The oracle finds those labels.

The paragraph and its summary are model-written. Run: python examples/bertsum_labels.py
"""

from nlprepro.bertsum.document import Document
from nlprepro.bertsum.oracle import greedy_oracle

PARAGRAPH = (
    "나는 자전거로 출근한다. 까닭은 세 가지다. 우선 길이 막히지 않는다. "
    "또 따로 운동할 필요가 없다. 끝으로 교통비가 들지 않는다. 그래서 겨울에도 계속 탈 생각이다."
)
ABSTRACT = "나는 자전거로 출근하며, 겨울에도 계속 탈 것이다."  # new words: an abstractive summary

sentences = Document.split(PARAGRAPH).sentences()
picks = sorted(greedy_oracle(sentences, ABSTRACT))
labels = [int(index in picks) for index in range(len(sentences))]
extract = " ".join(sentences[index] for index in picks)  # copied words: an extractive one

print(labels)
print(extract)
