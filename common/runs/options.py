"""Where a run writes, and what makes two runs the same one."""

import hashlib
import json
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from ..training.ranks import from_first, rank
from .estimator import Estimator
from .folder import RunFolder
from .record import Record, Stopwatch, peak_memory_mb


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: Path | None = None
    resume: bool = False
    report: bool = True

    @contextmanager
    def folder(
        self, model: Estimator[Any], dataset: str, content: object, inputs: Sequence[Path]
    ) -> Generator[RunFolder]:
        """`content` is the data, as JSON values: `--resume` refuses a change to it.

        Ranks after the first read its checkpoints, and what they write is thrown away.
        """
        # A lower budget is the cure for running out of memory, and changes no gradient.
        config = asdict(model.resolved_config()) | {"token_budget": None}
        settings = model.SYSTEM, model.recipe, config
        fingerprint = hashlib.sha256(json.dumps([settings, content]).encode()).hexdigest()
        name = f"{model.SYSTEM}-{dataset}"
        run = RunFolder(self.out, name, fingerprint=fingerprint, resume=self.resume, inputs=inputs)
        if rank() == 0:
            with run:
                from_first((run.path, run.checkpoints, run.resumed))
                yield run
        else:
            with TemporaryDirectory() as scratch:
                run.path, run.checkpoints, run.resumed = from_first(cast(Any, None))
                run.staging = Path(scratch)
                yield run

    def finish(
        self, run: RunFolder, record: Record, watch: Stopwatch, report: Callable[[Path], object]
    ) -> None:
        """Write the report, if it is wanted, and then the record with the whole run's cost."""
        record.seconds, record.peak_memory_mb = watch.seconds(), peak_memory_mb()
        if self.report:
            with watch.stage("report"):
                report(run.staging / "report.html")
        record.seconds, record.peak_memory_mb = watch.seconds(), peak_memory_mb()
        record.write(run.staging / "result.json")
