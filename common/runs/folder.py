"""The folder that a run writes to."""

import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..training.progress import note
from .workspace import (
    HIDDEN,
    Workspace,
    checksum,
    checksums,
    file_names,
    is_vacant,
    missing_folders,
    remove_if_empty,
    unwritable,
)

RUNS = Path("runs")
MANIFEST = ".repro-manifest.json"
_CHECKPOINTS = Path(HIDDEN, "checkpoints")


class RunFolder:
    """Claims a folder on entry, and publishes what was staged on a clean exit.

    `fingerprint` stands for the data and the settings: a run resumes only one with the same.
    `inputs` are the files and folders that the run reads, which it therefore never replaces.
    """

    path: Path
    """Where the outputs end up."""
    staging: Path
    """Where to write them meanwhile."""
    checkpoints: Path
    """Survives an interruption. Empty on entry, unless the run is resumed."""
    resumed: bool

    def __init__(
        self,
        out: Path | None,
        name: str,
        *,
        fingerprint: str,
        resume: bool = False,
        inputs: Sequence[Path] = (),
    ) -> None:
        self._out = out
        self._name = name
        self._key = hashlib.sha256(fingerprint.encode(errors="replace")).hexdigest()[:16]
        self._resume = resume
        self._inputs = inputs

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                self.path = self._out or self._latest_interrupted() or self._new_folder(stack)
                self._refuse_strangers()
                self._workspace = stack.enter_context(Workspace(self.path))
                self.staging = self._workspace.staging
                self.checkpoints = self.path / _CHECKPOINTS / self._key
                self.resumed = self._resume and self._can_resume()
                stack.callback(self._drop_empty_checkpoints)
                if self.checkpoints.exists() and not self.resumed:
                    shutil.rmtree(self.checkpoints)
                self.checkpoints.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise unwritable(self._out or RUNS, error) from error
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *exception: object) -> None:
        with self._cleanup:
            if failure is None:
                self._publish()
            elif file_names(self.checkpoints):
                note(f"Progress is saved in {self.path}. Add --resume to the command to go on.")

    def _publish(self) -> None:
        try:
            _, owned = self._read_manifest()
            manifest = {"fingerprint": self._key, "files": checksums(self.staging)}
            (self.staging / MANIFEST).write_text(json.dumps(manifest, indent=1))
            self._workspace.publish(owned, inputs=self._inputs)
        except OSError as error:
            raise unwritable(self.path, error) from error
        shutil.rmtree(self.checkpoints.parent, ignore_errors=True)

    def _latest_interrupted(self) -> Path | None:
        if not self._resume:
            return None
        saved = filter(file_names, RUNS.glob(f"*/{_CHECKPOINTS.as_posix()}/{self._key}"))
        latest = max(saved, key=lambda path: path.stat().st_mtime_ns, default=None)
        return latest and RUNS / latest.relative_to(RUNS).parts[0]

    def _new_folder(self, stack: ExitStack) -> Path:
        name = re.sub(r"\W+", "-", self._name)[:50].strip("-")
        stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
        stack.callback(remove_if_empty, missing_folders(RUNS))
        RUNS.mkdir(exist_ok=True)
        numbers = count(2)
        path = RUNS / stem
        while True:
            with suppress(FileExistsError):  # making it is the claim: runs can start together
                path.mkdir()
                stack.callback(remove_if_empty, [path])
                return path
            path = RUNS / f"{stem}-{next(numbers)}"

    def _refuse_strangers(self) -> None:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file, and --out names a folder. Choose another.")
        is_run = (self.path / MANIFEST).is_file() or (self.path / HIDDEN).is_dir()
        if not is_run and not is_vacant(self.path):
            raise InputError(
                f"{self.path} is not empty and is not a run's folder. "
                "Give --out a new or empty folder."
            )

    def _can_resume(self) -> bool:
        if file_names(self.checkpoints):
            note(f"Resuming the run in {self.path}.")
            return True
        finished_key, _ = self._read_manifest()
        if file_names(self.checkpoints.parent) or finished_key not in (None, self._key):
            raise InputError(
                f"Cannot resume the run in {self.path}: the data or the settings have changed. "
                "Repeat the original command, or leave out --resume to start afresh."
            )
        note("There is no interrupted run to resume, so this one starts afresh.")
        return False

    def _read_manifest(self) -> tuple[str | None, dict[str, str]]:
        """Return the fingerprint and the files of the last finished run.

        Without a sound manifest no file is known to be ours, so none is discarded.
        """
        path = self.path / MANIFEST
        if not path.is_file():
            return None, {}
        itself = {MANIFEST: checksum(path)}
        with suppress(ValueError):
            match json.loads(path.read_bytes()):
                case {"fingerprint": str(key), "files": dict(files)}:
                    return key, files | itself
        return None, itself

    def _drop_empty_checkpoints(self) -> None:
        if not file_names(self.checkpoints):
            shutil.rmtree(self.checkpoints, ignore_errors=True)
            remove_if_empty([self.checkpoints.parent])
