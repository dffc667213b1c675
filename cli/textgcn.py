"""`repro textgcn`."""

from typing import Any

import click

from ..common.graph.config import papers_cleaning
from ..textgcn.config import TextGCNConfig
from ..textgcn.published import headline
from .classify import classify_options, train_classifier
from .options import config_options
lazy from ..textgcn.estimator import TextGCN


@click.command()
@classify_options
@config_options(TextGCNConfig, "paper for the paper's five datasets, tuned for all other data.")
def textgcn(recipe: str | None, **options: Any) -> None:
    """Train TextGCN, a classifier on a word-document graph."""

    def make_model(papers_dataset: str | None, given: dict[str, Any]) -> TextGCN:
        if papers_dataset and recipe != "tuned":
            return TextGCN("paper", **papers_cleaning(papers_dataset) | given)
        return TextGCN(recipe or "tuned", **given)

    train_classifier(make_model, headline, **options)
