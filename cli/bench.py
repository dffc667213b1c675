"""`repro bench`."""

from pathlib import Path

import click

from ..common.training.progress import note
lazy from ..benchmarks.catalogue import TABLES
lazy from ..benchmarks.experiment import SHIPPED, Records
lazy from ..benchmarks.render import draw_tables
lazy from ..benchmarks.run import choose_tables, missing_jobs, run_jobs


@click.command()
@click.argument("names", metavar="[TABLE]...", nargs=-1)
@click.option(
    "--tier",
    type=click.Choice(["cpu", "paper"]),
    default="cpu",
    show_default=True,
    help="cpu suits two cores; paper has the papers' own settings and numbers of runs.",
)
@click.option("--dataset", metavar="NAME", help="Run only the experiments on this dataset.")
@click.option("--seeds", type=click.IntRange(min=1), metavar="N", help="Runs of each experiment.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default=Path("runs/bench"),
    show_default=True,
    help="Where to keep records/ and tables/.",
)
@click.option("--shipped", is_flag=True, help="Run nothing; draw from the records that we ship.")
@click.option("--list", "only_list", is_flag=True, help="List the tables and their missing runs.")
def bench(
    names: tuple[str, ...],
    tier: str,
    dataset: str | None,
    seeds: int | None,
    out: Path,
    shipped: bool,
    only_list: bool,
) -> None:
    """Run the experiments that have no record yet, and draw the papers' tables and figures.

    A TABLE is a name from --list, or a paper's name for all of its tables.
    """
    tables, records = choose_tables(TABLES, names), Records(SHIPPED if shipped else out)
    if only_list:
        for table in tables:
            n_missing = sum(
                len(job[1]) for job in missing_jobs([table], records, tier, None, seeds)
            )
            click.echo(f"{table.name:<22}{n_missing:>4} runs missing  {table.title}")
        return
    jobs = [] if shipped else missing_jobs(tables, records, tier, dataset, seeds)
    if jobs:
        note(
            f"{sum(len(job[1]) for job in jobs)} runs are missing. Ctrl-C keeps the finished ones."
        )
    failed = run_jobs(jobs, out)
    page = draw_tables(tables, records, out / "tables")
    click.echo(f"The tables are in {page.parent}; open {page}")
    if failed:
        raise click.ClickException(f"These experiments failed: {', '.join(failed)}.")
