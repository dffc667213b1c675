"""`repro data`: the named datasets."""

import click

from ..common.data.catalogue import DATASETS
from ..common.data.download import data_home, fetch, is_present


@click.group()
def data() -> None:
    """List or download the named datasets."""


@data.command("list")
def list_datasets() -> None:
    """Show each named dataset, and whether it is on this machine."""
    width = max(map(len, DATASETS))
    for name, dataset in DATASETS.items():
        state = "present" if is_present(dataset) else "missing"
        click.echo(f"{name:<{width}}  {state}  {dataset.summary}")
    click.echo(f"They are kept in {data_home()}; REPRO_DATA chooses another folder.", err=True)


@data.command("fetch")
@click.argument("name", type=click.Choice(list(DATASETS), case_sensitive=False), metavar="NAME")
def fetch_dataset(name: str) -> None:
    """Download a named dataset, unless it is present, and print its folder."""
    dataset = DATASETS[name]
    click.echo(fetch(dataset))
    click.echo(f"{dataset.summary}. Source: {dataset.credit}", err=True)
