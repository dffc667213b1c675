"""What every paper's Python class shares: a recipe, its settings, saving and loading."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

lazy from sklearn.exceptions import NotFittedError

from ..config import Config
from ..errors import InputError
from .record import Record, Stopwatch, environment, peak_memory_mb
from .store import Arrays, SavedModel, load_model, save_model

type Stored = tuple[dict[str, Any], Arrays]


class Estimator[C: Config](ABC):
    """Takes a recipe's name, and any of the config's settings as keywords."""

    SYSTEM: ClassVar[str]
    CONFIG: ClassVar[type[Config]]

    config_: C
    """Every setting, as it was trained with. `fit` sets it once it has succeeded."""

    def __init__(self, recipe: str = "tuned", **settings: Any) -> None:
        self.CONFIG.check_names(settings)
        self.recipe = recipe
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the recipe and the settings that were given; `config_` has them all."""
        return {"recipe": self.recipe, **self._settings}

    def set_params(self, **params: Any) -> Self:
        self.recipe = params.pop("recipe", self.recipe)
        self.CONFIG.check_names(params)
        self._settings = self._settings | params
        return self

    def resolved_config(self) -> C:
        return self.CONFIG.resolve(self.recipe, **self._settings)  # pyright: ignore

    def check_fitted(self) -> None:
        if not hasattr(self, "config_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")

    def record(self, dataset: str, watch: Stopwatch, **findings: Any) -> Record:
        """Describe the fitted model's run so far. `findings` are the record's other fields."""
        return Record(
            system=self.SYSTEM,
            dataset=dataset,
            recipe=self.recipe,
            seed=self.config_.seed,
            config=self.config_.to_record(),
            seconds=watch.seconds(),
            peak_memory_mb=peak_memory_mb(),
            environment=environment(self.config_.device),
            **findings,
        )

    def save(self, path: str | Path) -> None:
        """Write what predicting needs to a folder."""
        self.check_fitted()
        description, arrays = self._to_stored()
        description |= {"recipe": self.recipe, "config": self.config_.to_record()}
        save_model(path, self.SYSTEM, description, arrays, write_extras=self._write_extras)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_saved(load_model(path))

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        if saved.system != cls.SYSTEM:
            raise InputError(f"{saved.folder} holds a {saved.system} model. Use nlprepro.load().")
        description = saved.description
        model = cls(description["recipe"], **description["config"] | {"device": "auto"})
        model.config_ = model.resolved_config()
        try:
            model._from_stored(saved)
        finally:
            saved.check_not_replaced()
        return model

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({given})"

    @abstractmethod
    def _to_stored(self) -> Stored:
        """Give the model as JSON values and arrays."""

    def _write_extras(self, folder: Path) -> None:  # noqa: B027
        """Add files, such as an encoder's, to a saved model's folder."""

    @abstractmethod
    def _from_stored(self, saved: SavedModel) -> None:
        """Rebuild the model; `config_` is already set."""
