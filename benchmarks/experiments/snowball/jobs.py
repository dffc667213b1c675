"""The data of Neural Snowball's experiments, by name or from a stand-in."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....common.data.download import cache_home, fetch
from ....common.runs.record import Record
from ....snowball.data.job import Job, Request, load_job
from ....snowball.data.reading import Reader
from ....snowball.datasets import DOCRED, GLOVE
from ....snowball.estimator import Snowball

GLOVE_FILE = "glove.6B.50d.txt"


def model_and_job(
    dataset: str | None, seed: int, recipe: str, corpus: str, settings: dict[str, Any], **data: Any
) -> tuple[Snowball, Job]:
    """`corpus` is docred, sample or a path; `data` holds further options of the command."""
    if settings.get("vectors") == GLOVE.name:
        settings = settings | {"vectors": str(_glove())}
    model = Snowball(recipe, seed=seed, **settings)
    request = Request(dataset=dataset, corpus=corpus_path(corpus), **data)
    return model, load_job(request, Reader(), model.resolved_config())


def corpus_path(corpus: str) -> str | None:
    if corpus == DOCRED.name:
        return str(fetch(DOCRED) / DOCRED.files[0].path)
    return None if corpus == "sample" else corpus


def without_sentences(record: Record) -> Record:
    """The project holds no one else's text, so a record keeps only its figures."""
    details = {key: value for key, value in record.details.items() if key != "rounds"}
    return replace(record, details=details)


def _glove() -> Path:
    path = cache_home() / GLOVE.name / GLOVE_FILE
    with zipfile.ZipFile(fetch(GLOVE) / GLOVE.files[0].path) as archive:
        if not path.exists() or path.stat().st_size != archive.getinfo(GLOVE_FILE).file_size:
            archive.extract(GLOVE_FILE, path.parent)
    return path
