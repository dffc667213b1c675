"""Settings as dataclasses. Each name, default, range and help text is written once, here or in a
subclass, and the command line's options are made from them. Nothing heavy may be imported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import Field, asdict, dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self

from .errors import InputError


def option(
    default: Any,
    help: str,
    *,
    kind: type | None = None,
    choices: Sequence[str] = (),
    at_least: float | None = None,
    at_most: float | None = None,
    above: float | None = None,
    below: float | None = None,
) -> Any:
    """Declare a setting. `kind` is needed only where the default is None."""
    limits = {
        "choices": choices,
        "at_least": at_least,
        "at_most": at_most,
        "above": above,
        "below": below,
    }
    return field(default=default, metadata={"help": help, "kind": kind or type(default), **limits})


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Config:
    """What every paper can set. A subclass's defaults are its `paper` recipe."""

    RECIPES: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    seed: int = option(0, "Seed of the splits and the training.", at_least=0, below=2**32)
    device: str = option("auto", "auto, cpu, mps, cuda or cuda:N.")

    @classmethod
    def resolve(cls, recipe: str, **given: Any) -> Self:
        """Take a recipe's defaults, and let the given settings win."""
        if recipe not in cls.RECIPES:
            raise InputError(f"Unknown recipe {recipe!r}. Choose from {', '.join(cls.RECIPES)}.")
        cls.check_names(given)
        return cls(**{**cls.RECIPES[recipe], **given})

    @classmethod
    def check_names(cls, given: Mapping[str, Any]) -> None:
        known = [item.name for item in fields(cls)]
        for name in sorted(given.keys() - set(known)):
            close = get_close_matches(name, known, n=1)
            cure = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(known)}."
            raise InputError(f"Unknown setting {name!r}. {cure}")

    def to_record(self) -> dict[str, Any]:
        """Give the settings as they may be shared: a folder by its name, without its path."""
        return {
            name: Path(value).name
            if isinstance(value, str) and Path(value).is_absolute()
            else value
            for name, value in asdict(self).items()
        }

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is None and item.default is None:
                continue
            if wanted := _unmet_requirement(item, value):
                raise InputError(
                    f"{item.name} ({flag(item.name)}) must be {wanted}, got {value!r}."
                )
            # A parameter search passes numpy's numbers, which JSON cannot hold.
            object.__setattr__(self, item.name, item.metadata["kind"](value))


_KINDS: Mapping[type, tuple[type, str]] = {
    bool: (bool, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a finite number"),
    str: (str, "text"),
}


def _unmet_requirement(item: Field[Any], value: Any) -> str | None:
    kind, description = _KINDS[item.metadata["kind"]]
    limits = item.metadata
    if not isinstance(value, kind) or (isinstance(value, float) and not math.isfinite(value)):
        return description
    if limits["choices"] and value not in limits["choices"]:
        return "one of " + ", ".join(limits["choices"])
    if limits["at_least"] is not None and value < limits["at_least"]:
        return f"at least {limits['at_least']}"
    if limits["at_most"] is not None and value > limits["at_most"]:
        return f"at most {limits['at_most']}"
    if limits["above"] is not None and value <= limits["above"]:
        return f"above {limits['above']}"
    if limits["below"] is not None and value >= limits["below"]:
        return f"below {limits['below']}"
    return None
