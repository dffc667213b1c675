"""The encoders that the recipes use. Nothing heavy may be imported."""

SMALL_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BERT_BASE = "google-bert/bert-base-uncased"
ROBERTA_BASE = "FacebookAI/roberta-base"
BERT_LARGE = "google-bert/bert-large-uncased"
