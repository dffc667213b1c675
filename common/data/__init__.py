"""Downloads, and users' files read into rows and written back."""

lazy from .catalogue import DATASETS, PAPER_DATASETS, stop_words
lazy from .corpus import Corpus, load_corpus
lazy from .download import NamedDataset, RemoteFile, cache_home, data_home, fetch, is_present
lazy from .labels import normalise_labels
lazy from .read import read_splits, read_table, read_texts
lazy from .source import read_text
lazy from .splits import stratified_folds, stratified_holdout
lazy from .table import Table
lazy from .write import check_output, write_table

__all__ = [
    "DATASETS",
    "PAPER_DATASETS",
    "Corpus",
    "NamedDataset",
    "RemoteFile",
    "Table",
    "cache_home",
    "check_output",
    "data_home",
    "fetch",
    "is_present",
    "load_corpus",
    "normalise_labels",
    "read_splits",
    "read_table",
    "read_text",
    "read_texts",
    "stop_words",
    "stratified_folds",
    "stratified_holdout",
    "write_table",
]
