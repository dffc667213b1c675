"""Options that several commands share, and options made from a config's fields."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..common.config import Config, flag
lazy from ..common.runs.options import RunOptions

type Command = Callable[..., Any]
type Decorator = Callable[[Command], Command]


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def config_options(
    config: type[Config], recipe_help: str, *, repeatable: Collection[str] = ()
) -> Decorator:
    """Give a command `--recipe` and one option for each field. One that is not given is None.

    A `repeatable` one gives a tuple instead.
    """
    options = [click.option("--recipe", type=click.Choice(list(config.RECIPES)), help=recipe_help)]
    for item in fields(config):
        name, kind = flag(item.name), item.metadata["kind"]
        if kind is bool:
            name = f"{name}/--no-{name[2:]}"
        elif item.metadata["choices"]:
            kind = click.Choice(item.metadata["choices"], case_sensitive=False)
        defaults = {r: own.get(item.name, item.default) for r, own in config.RECIPES.items()}
        text = item.metadata["help"] + _describe(defaults)
        count: dict[str, Any] = {"multiple": True} if item.name in repeatable else {"default": None}
        options.append(click.option(name, item.name, type=kind, help=text, **count))
    return stacked(*options)


def _describe(defaults: Mapping[str, Any]) -> str:
    def spell(value: Any) -> str:
        return ("on" if value else "off") if isinstance(value, bool) else str(value)

    if len(distinct := set(defaults.values())) > 1:
        return "  [" + "; ".join(f"{r}: {spell(value)}" for r, value in defaults.items()) + "]"
    return "" if None in distinct else f"  [default: {spell(*distinct)}]"


file_options = stacked(
    click.option("--encoding", metavar="NAME", help="Such as cp949 or cp1252.  [default: utf-8]"),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read."),
)
table_options = stacked(
    click.option("--text-column", metavar="NAME", help="The column of texts.  [default: text]"),
    file_options,
)


def _bundled(command: Command) -> Command:
    @wraps(command)
    def call(*, out: Path | None, resume: bool, no_report: bool, **others: Any) -> Any:
        return command(options=RunOptions(out=out, resume=resume, report=not no_report), **others)

    return call


# The command gets `limit`, `as_json`, and the other three as `options`.
run_options = stacked(
    click.option("--limit", type=int, help="Use a seeded sample of this many rows of each split."),
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Where to write.  [default: a new folder under runs/]",
    ),
    click.option("--resume", is_flag=True, help="Continue an interrupted run."),
    click.option("--no-report", is_flag=True, help="Skip report.html."),
    click.option("--json", "as_json", is_flag=True, help="Print the result record alone."),
    _bundled,
)
