"""Notes and progress bars on standard error. All are silent outside `speaking()`."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic

lazy from rich import progress as bars
lazy from rich.console import Console

FIRST_LINE_SECONDS = 5.0
LINE_SECONDS = 30.0

# Control codes other than tab and newline, direction overrides, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_console: ContextVar[Console | None] = ContextVar("console", default=None)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_json(text: str) -> str:
    """Do the same to JSON, with escapes that leave its value unchanged."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@contextmanager
def speaking() -> Generator[None]:
    """Let notes and progress through to standard error."""
    with _console.set(Console(stderr=True, markup=False, emoji=False, highlight=False)):
        yield


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    if console := _console.get():
        console.print(printable(text), soft_wrap=True)


def duration(seconds: float) -> str:
    """Round a time to the unit that a waiting person thinks in."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


class Progress:
    """A job under way. This base class shows nothing."""

    def advance(self, n: int = 1, **figures: float | str) -> None:
        """Count `n` more steps as done, and show the latest figures, such as `loss=0.31`."""


@contextmanager
def progress(description: str, total: int | None) -> Generator[Progress]:
    """Follow a job of `total` steps: a bar on a terminal, occasional lines elsewhere."""
    console = _console.get()
    if console is None:
        yield Progress()
    elif not console.is_interactive:
        yield _Lines(description, total)
    else:
        with bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[figures]}", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=600,  # the default of 30 s has no estimate for slower steps
        ) as display:
            yield _Bar(display, description, total)


class _Bar(Progress):
    def __init__(self, display: bars.Progress, description: str, total: int | None) -> None:
        self._display = display
        self._task = display.add_task(printable(description), total=total, figures="")

    def advance(self, n: int = 1, **figures: float | str) -> None:
        self._display.update(self._task, advance=n)
        if figures:
            self._display.update(self._task, figures=printable(", ".join(_phrases(figures))))


class _Lines(Progress):
    def __init__(self, description: str, total: int | None) -> None:
        self._description = description
        self._total = total
        self._done = 0
        self._first: tuple[float, int] | None = None  # when the first step ended, and its size
        self._next_line = monotonic() + FIRST_LINE_SECONDS

    def advance(self, n: int = 1, **figures: float | str) -> None:
        self._done += n
        now = monotonic()
        # The first step may compile or warm up, so the pace is measured from its end.
        started, uncounted = self._first = self._first or (now, self._done)
        if now < self._next_line or self._done in (uncounted, self._total):
            return
        self._next_line = now + LINE_SECONDS
        if self._total and self._done < self._total:
            left = (now - started) / (self._done - uncounted) * (self._total - self._done)
            parts = [f"{self._done:,}/{self._total:,}", f"about {duration(left)} left"]
        else:
            parts = [f"{self._done:,} done"]
        note(f"{self._description}: {', '.join(parts + _phrases(figures))}")


def _phrases(figures: dict[str, float | str]) -> list[str]:
    return [
        f"{name.replace('_', ' ')} {value if isinstance(value, int | str) else f'{value:.4g}'}"
        for name, value in figures.items()
    ]
