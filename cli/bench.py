"""`repro bench`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from ..common.errors import InputError
from ..common.training.progress import note, printable
lazy from ..benchmarks.catalogue import TABLES
lazy from ..benchmarks.cluster import run_on_cluster, slurm
lazy from ..benchmarks.experiment import SHIPPED, Experiment, Records
lazy from ..benchmarks.formats import to_markdown
lazy from ..benchmarks.plan import choose_tables, experiments_of, make_plan
lazy from ..benchmarks.render import Pages
lazy from ..benchmarks.run import Ended, run_here
lazy from ..benchmarks.variants import variant_table

_COUNT = click.IntRange(min=1)


@click.command()
@click.argument("names", metavar="[TABLE]...", nargs=-1)
@click.option(
    "--tier",
    type=click.Choice(["smoke", "cpu", "paper"]),
    default="cpu",
    show_default=True,
    help="smoke tries the samples; cpu suits two cores; paper has the papers' own settings.",
)
@click.option("--dataset", metavar="NAME", help="Run only the experiments on this dataset.")
@click.option("--seeds", type=_COUNT, metavar="N", help="Runs of each experiment.")
@click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    help="Show the model with this setting beside the unchanged one.",
)
@click.option(
    "--stand-in",
    "stand_ins",
    metavar="NAME=PATH",
    multiple=True,
    help="Use this file or folder in a named dataset's place.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default=Path("runs/bench"),
    show_default=True,
    help="Where to keep records/ and tables/.",
)
@click.option("--jobs", type=_COUNT, default=1, metavar="N", help="Experiments to run at once.")
@click.option("--slurm", "partition", metavar="PARTITION", help="Send the jobs to a cluster.")
@click.option(
    "--gpus",
    type=click.IntRange(0, 1),
    help="GPUs that a Slurm job asks for.  [default: 1 in the paper tier, otherwise 0]",
)
@click.option("--shipped", is_flag=True, help="Run nothing; draw from the records that we ship.")
@click.option("--list", "only_list", is_flag=True, help="List the tables and their missing runs.")
def bench(
    names: tuple[str, ...],
    tier: str,
    dataset: str | None,
    seeds: int | None,
    changes: tuple[str, ...],
    stand_ins: tuple[str, ...],
    out: Path,
    jobs: int,
    partition: str | None,
    gpus: int | None,
    shipped: bool,
    only_list: bool,
) -> None:
    """Run the experiments that have no record yet, and draw the papers' tables and figures.

    A TABLE is a name from --list, or a paper's name for all of its tables.
    """
    tables = choose_tables(TABLES, names)
    experiments = experiments_of(tables, dataset)
    if changes:
        tables = [variant_table([each for each in experiments if each.n_seeds(tier)], changes)]
        experiments = list(tables[0].experiments)
    out = out / "smoke" if tier == "smoke" else out
    places = _parse_stand_ins(stand_ins, experiments)
    records = (
        Records(SHIPPED) if shipped else Records(out.absolute(), places, smoke=tier == "smoke")
    )
    if only_list:
        for table in tables:
            summary = make_plan(table.experiments, records, tier, seeds).summary(jobs)
            click.echo(f"{table.name:<28} {table.title} ({summary})")
        note("--shipped draws them from our own records, and runs nothing.")
        return

    pages, failed = Pages(tables, records, out / "tables"), []
    if not shipped:
        plan = make_plan(experiments, records, tier, seeds)
        heading = f"Plan: {plan.summary(jobs)}. Ctrl-C keeps finished runs."
        note("\n".join([heading, *plan.lines(jobs)]))
        if partition:
            cluster = slurm(partition, records, int(tier == "paper") if gpus is None else gpus)
            failed = _follow(run_on_cluster(plan.jobs, records, cluster), pages)
        else:
            failed = _follow(run_here(plan.jobs, records, jobs), pages)
    page = pages.draw()
    if changes:
        click.echo(printable(to_markdown(tables[0].draw(records)[0])))
    click.echo(f"The tables are in {page.parent}; open {page}")
    if failed:
        raise click.ClickException(f"These experiments failed: {', '.join(failed)}.")


def _parse_stand_ins(given: Sequence[str], experiments: Sequence[Experiment]) -> dict[str, str]:
    places = {}
    for name, _, place in (text.partition("=") for text in given):
        name = name.strip().lower()
        if not place or not any(name in (e.dataset, *e.settings.values()) for e in experiments):
            used = ", ".join(sorted({each.dataset for each in experiments}))
            raise InputError(f"--stand-in takes NAME=PATH, where NAME is one of {used}.")
        places[name] = place if place == "sample" else str(Path(place).absolute())
    return places


def _follow(ended: Iterable[Ended], pages: Pages) -> list[str]:
    """Redraw as jobs end, and name the experiments that failed."""
    failed = []
    for job, error in ended:
        name = job.experiment.name
        if error:
            failed.append(name)
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            note(f"{name} failed. {kind}{error}")
            pages.remarks[name] = f"Not run: {f'{name} failed.' if kind else error}"
        pages.draw(name)
    return failed
