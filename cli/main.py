"""The `repro` command, and the exit statuses of all its subcommands."""

import io
import sys
from collections.abc import Generator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import click

from .. import __version__
from ..common.errors import InputError
from ..common.training.progress import printable, speaking
from ..common.training.ranks import rank, together
from .bench import bench
from .bertgcn import bertgcn
from .bertsum import bertsum
from .data import data
from .predict import predict
from .probing import probing
from .snowball import snowball
from .summarize import summarize
from .textgcn import textgcn
lazy from ..common.training.memory import is_out_of_memory


@contextmanager
def _voice() -> Generator[None]:
    """Of several processes, only the first speaks."""
    if rank() == 0:
        with speaking():
            yield
    else:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield


class _Repro(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with together(), _voice():
                return super().invoke(ctx)
        except InputError as error:
            message, status = f"Error: {error}", 2
        except BrokenPipeError:
            raise  # click exits quietly, as `| head` expects
        except OSError as error:  # a full disk, say
            message, status = f"Error: {error}. Check the free space and the permissions.", 2
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            message, status = "Error: out of memory. Use less data, with --limit.", 2
        except KeyboardInterrupt:
            message, status = "Interrupted.", 130
        click.echo(printable(message), err=True)
        raise click.exceptions.Exit(status)


@click.group(
    cls=_Repro,
    commands=[textgcn, bertgcn, probing, snowball, bertsum, predict, summarize, bench, data],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def repro() -> None:
    """Reproduce NLP papers, and use their methods on your own files."""


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    repro(arguments, prog_name="repro")
