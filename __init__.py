"""NLP papers reproduced on one shared layer."""

from os import PathLike
from typing import Any

from .common.errors import InputError
lazy from .bertgcn import BertGCN
lazy from .bertsum import BertSum
lazy from .common.runs.figures import save_figure
lazy from .common.runs.store import load_model
lazy from .probing import LayerProbe
lazy from .snowball import Snowball
lazy from .textgcn import TextGCN

__version__ = "0.1.0"
__all__ = ["InputError", "load", "save_figure"]


def load(path: str | PathLike[str]) -> Any:
    """Load a saved model of any paper, from its own folder or its run's."""
    saved = load_model(str(path))
    match saved.system:
        case "textgcn":
            return TextGCN.from_saved(saved)
        case "bertgcn":
            return BertGCN.from_saved(saved)
        case "probing":
            return LayerProbe.from_saved(saved)
        case "snowball":
            return Snowball.from_saved(saved)
        case "bertsum":
            return BertSum.from_saved(saved)
    raise InputError(f"{path} holds a {saved.system!r} model, unknown here. Upgrade nlprepro.")
