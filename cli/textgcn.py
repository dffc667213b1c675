"""`repro textgcn`."""

from typing import Any

import click

from ..textgcn.config import TextGCNConfig
from ..textgcn.published import headline
from .classify import classify_options, train_classifier
from .options import config_options
lazy from ..textgcn.estimator import TextGCN


@click.command()
@classify_options
@config_options(TextGCNConfig, "paper for the paper's five datasets, tuned for all other data.")
def textgcn(**options: Any) -> None:
    """Train TextGCN, a classifier on a word-document graph."""
    train_classifier(TextGCN, "paper", headline, **options)
