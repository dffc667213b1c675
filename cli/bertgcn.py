"""`repro bertgcn`."""

from typing import Any

import click

from ..bertgcn.config import BertGCNConfig
from ..bertgcn.published import headline
from .classify import classify_options, train_classifier
from .options import config_options
lazy from ..bertgcn.estimator import BertGCN


@click.command()
@classify_options
@config_options(BertGCNConfig, "short for the paper's five datasets, tuned for all other data.")
def bertgcn(**options: Any) -> None:
    """Train BertGCN: a pretrained encoder and a word-document graph."""
    train_classifier(BertGCN, "short", headline, **options)
