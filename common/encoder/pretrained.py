"""Reading and writing transformers' files, quietly, and with errors that name the cure."""

import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from ..errors import InputError
from ..training.seeding import seeded
from .names import SMALL_ENGLISH

CONNECT_SECONDS = 5

type Pretrained = tuple[PreTrainedModel, PreTrainedTokenizerFast]

_CURE = f"Give --encoder a Hugging Face name such as {SMALL_ENGLISH}, or a saved encoder's folder."


def load_pretrained(name: str, kind: Any = AutoModel) -> Pretrained:
    """Load from a folder or the Hub's cache if possible, and download otherwise."""
    if Path(name).is_dir():
        if not Path(name, "config.json").is_file():
            raise InputError(f"The folder {name} holds no encoder: it has no config.json. {_CURE}")
        return _load(name, kind, offline=True)
    with suppress(InputError):
        return _load(name, kind, offline=True)
    _check_on_hub(name)
    return _load(name, kind, offline=False)


def save_pretrained(pretrained: Pretrained, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with quiet():
            for part in pretrained:
                part.save_pretrained(folder)
    except Exception as error:  # a full disk reaches us from Rust as the bare kind
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1]))) from error
        raise


def _check_on_hub(name: str) -> None:
    """Ask once: without a network, a download would retry for minutes."""
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=CONNECT_SECONDS)
    except Exception as error:
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code in range(
            400, 405
        )
        if refused or isinstance(error, HFValidationError):
            raise InputError(
                f"Unknown encoder {name!r}: it is neither a folder nor a model that Hugging Face "
                f"lets you download. {_CURE}"
            ) from error
        raise InputError(
            f"Cannot download the encoder {name!r}: Hugging Face is out of reach. Connect to the "
            f"network, or run `hf download {name} --local-dir DIR` on another machine, copy DIR "
            "here and give --encoder DIR."
        ) from error


def _load(name: str, kind: Any, *, offline: bool) -> Pretrained:
    source: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
    try:
        with quiet(), seeded(0):  # an absent pooler is drawn at random
            config = AutoConfig.from_pretrained(name, **source)
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
            if config.is_encoder_decoder or None in (tokenizer.cls_token, tokenizer.sep_token):
                raise ValueError(f"it is a {config.model_type} model, and not like BERT")
            if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it has no tokenizer.json")
            model, report = kind.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **source
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"{len(missing)} of its weights are missing, such as {missing[0]}")
        if len(tokenizer) > config.vocab_size:
            raise ValueError(f"it has {len(tokenizer)} tokens but {config.vocab_size} embeddings")
    except Exception as error:  # damaged files raise many kinds, and tokenizers the bare one
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(f"Cannot load the encoder {name!r}: {cause}. {_CURE}") from error
    if hasattr(model, "pooler"):
        model.pooler = None  # never read, so it would get no gradient
    return model, tokenizer


@contextmanager
def quiet() -> Generator[None]:
    """Hold back transformers' reports and bars."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
