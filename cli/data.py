"""`repro data`: the named datasets."""

import click

from ..bertsum import datasets as bertsum
from ..common.data import catalogue
from ..common.data.download import data_home, fetch, is_present
from ..probing import datasets as probing
from ..snowball import datasets as snowball

_GROUPS = catalogue.DATASETS.values(), probing.DATASETS, snowball.DATASETS, bertsum.DATASETS
ALL_DATASETS = {each.name: each for group in _GROUPS for each in group}


@click.group()
def data() -> None:
    """List or download the named datasets."""


@data.command("list")
def list_datasets() -> None:
    """Show each named dataset, and whether it is on this machine."""
    width = max(map(len, ALL_DATASETS))
    for name, dataset in ALL_DATASETS.items():
        state = "present" if is_present(dataset) else "missing"
        click.echo(f"{name:<{width}}  {state}  {dataset.summary}")
    click.echo(f"They are kept in {data_home()}; REPRO_DATA chooses another folder.", err=True)


@data.command("fetch")
@click.argument("name", type=click.Choice(list(ALL_DATASETS), case_sensitive=False), metavar="NAME")
def fetch_dataset(name: str) -> None:
    """Download a named dataset, unless it is present, and print its folder."""
    dataset = ALL_DATASETS[name]
    click.echo(fetch(dataset))
    click.echo(f"{dataset.summary}. Source: {dataset.credit}", err=True)
