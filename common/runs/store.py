"""Saved models: a JSON description and safetensors arrays. Loading one never runs code."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy from safetensors import SafetensorError
lazy from safetensors.numpy import load_file, save_file

from ..errors import InputError
from .record import check_format
from .workspace import (
    Workspace,
    checksum,
    checksums,
    is_inside,
    is_vacant,
    recover,
    unwritable,
)

FORMAT = 1
INDEX = "model.json"
ARRAYS = "arrays.safetensors"

type Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class SavedModel:
    """A model as it was saved. `folder` holds it, and whatever `write_extras` added."""

    system: str
    description: dict[str, Any]
    arrays: Arrays
    folder: Path
    checksum: str

    def check_not_replaced(self) -> None:
        """Call after reading further files of the folder, or they might be another model's."""
        with suppress(OSError):
            if _read_index(self.folder)["checksum"] == self.checksum:
                return
        raise InputError(f"The model in {self.folder} was replaced while it was read. Try again.")


def save_model(
    path: Path | str,
    system: str,
    description: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    write_extras: Callable[[Path], object] | None = None,
) -> None:
    """Save a model in the folder `path`, whole or not at all, in place of an earlier one.

    `write_extras` is given a folder to add files to, such as an encoder's sub-folder.
    """
    folder = Path(path)
    try:
        if folder.is_file():
            raise InputError(f"{folder} is a file, and a model is a folder. Choose another name.")
        recover(folder)
        _owned_files(folder)  # refuses a stranger's folder before anything is put in it
        with Workspace(folder) as workspace:
            # safetensors copies an array's memory as it lies, whatever the strides.
            in_order = {name: np.asarray(array, order="C") for name, array in arrays.items()}
            save_file(in_order, workspace.staging / ARRAYS)
            if write_extras:
                write_extras(workspace.staging)
            _write_index(workspace.staging, system, description)
            workspace.publish(_owned_files(folder))
    except (OSError, SafetensorError) as error:
        raise unwritable(folder, error) from error


def load_model(path: Path | str) -> SavedModel:
    """Load the model in a run's folder, or in a model's own."""
    try:
        folder = _find(Path(path))
        index = _read_index(folder)
        if index["checksum"] != _index_checksum(index):
            raise _damaged(folder, f"{INDEX} has changed since it was saved")
        for name, expected in index["files"].items():
            if not is_inside(name) or not (folder / name).is_file():
                raise _damaged(folder, f"{name} is missing")
            if checksum(folder / name) != expected:
                raise _damaged(folder, f"{name} has changed since it was saved")
        arrays = load_file(folder / ARRAYS)
    except SafetensorError as error:
        raise _damaged(Path(path), str(error)) from error
    except OSError as error:
        raise InputError(
            f"Cannot read the model in {path}: {error.strerror}. Check its permissions."
        ) from error
    return SavedModel(index["system"], index["description"], arrays, folder, index["checksum"])


def _find(path: Path) -> Path:
    if path.name == "model":
        recover(path.parent)
    for folder in (path, path / "model"):
        recover(folder)
        if (folder / INDEX).is_file():
            return folder
    cause = f"{path} holds no {INDEX}" if path.exists() else f"{path} does not exist"
    raise InputError(f"No saved model: {cause}. Give the folder that a run wrote, or its model/.")


def _write_index(folder: Path, system: str, description: dict[str, Any]) -> None:
    files = checksums(folder)
    index = {"format": FORMAT, "system": system, "files": files, "description": description}
    text = json.dumps(
        {"checksum": _index_checksum(index), **index}, ensure_ascii=False, allow_nan=False
    )
    (folder / INDEX).write_bytes(text.encode(errors="backslashreplace") + b"\n")
    for name in files:  # safetensors makes its files private, whatever the umask
        shutil.copymode(folder / INDEX, folder / name)


def _read_index(folder: Path) -> dict[str, Any]:
    try:
        index = json.loads((folder / INDEX).read_bytes())
        check_format(index, folder / INDEX, newest=FORMAT)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{INDEX} cannot be read ({error})") from error
    match index:
        case {"checksum": str(), "system": str(), "files": dict(), "description": dict()}:
            return index
    raise _damaged(folder, f"{INDEX} is incomplete")


def _index_checksum(index: dict[str, Any]) -> str:
    """Digest the content and not the bytes, so that line endings and indentation may change."""
    content = [index["system"], index["files"], index["description"]]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _owned_files(folder: Path) -> dict[str, str]:
    """Return the checksums of the files that an earlier save wrote to the folder."""
    if is_vacant(folder):
        return {}
    try:
        index = _read_index(folder)
    except (InputError, FileNotFoundError) as error:
        raise InputError(
            f"{folder} is not empty, and is not a model that this version can replace. "
            "Choose a new or empty folder."
        ) from error
    if index["checksum"] != _index_checksum(index):
        return {}  # edited by the user, so all of it is theirs to keep
    return index["files"] | {INDEX: checksum(folder / INDEX)}


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The model in {folder} is damaged: {cause}. Copy the whole folder again, or train anew."
    )
