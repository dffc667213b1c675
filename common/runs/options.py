"""Where a run writes, and what makes two runs the same one."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .estimator import Estimator
from .folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: Path | None = None
    resume: bool = False
    report: bool = True

    def folder(
        self, model: Estimator[Any], dataset: str, content: object, inputs: Sequence[Path]
    ) -> RunFolder:
        """`content` is the data, as JSON values: `--resume` refuses a change to it."""
        settings = model.SYSTEM, model.recipe, asdict(model.resolved_config())
        fingerprint = hashlib.sha256(json.dumps([settings, content]).encode()).hexdigest()
        return RunFolder(
            self.out,
            f"{model.SYSTEM}-{dataset}",
            fingerprint=fingerprint,
            resume=self.resume,
            inputs=inputs,
        )
