"""The runs behind BertGCN's tables."""

from typing import Any

from ....common.data.corpus import load_corpus
from ....common.graph.config import papers_cleaning
from ....common.runs.record import Record
from ...experiment import Experiment
from ..classification import run_on
lazy from ....bertgcn import BertGCN


def run(dataset: str, seed: int, *, recipe: str, **settings: Any) -> Record:
    cleaning = {} if recipe == "tuned" else papers_cleaning(dataset)
    return run_on(BertGCN(recipe, seed=seed, **cleaning | settings), load_corpus(dataset), "svm")


def experiment(recipe: str, variant: str, dataset: str, **settings: Any) -> Experiment:
    """The `paper` recipe needs a GPU, so it belongs to the `paper` tier alone."""
    seeds, paper_seeds = (0, 10) if recipe == "paper" else (1, 1)
    name = f"bertgcn/{recipe}/{variant}-{dataset}"
    return Experiment(name, run, dataset, {"recipe": recipe, **settings}, seeds, paper_seeds)
