"""`BertSum`, the trainable summariser."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import torch

from ..common.encoder.encoder import Encoder
from ..common.errors import InputError
from ..common.runs.estimator import Estimator, Stored
from ..common.runs.record import Stopwatch
from ..common.runs.store import SavedModel
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.progress import progress
from ..common.training.seeding import seeded
from .config import BertSumConfig
from .document import Pair, Text, as_documents, as_list, as_references
from .encoding import inference
from .extractor import Extractor
from .matchsum import Matcher
from .selection import Budget, Summary
from .summarizer import Summarizer
lazy from .fitting import fit
lazy from .judge import Judge

type Summaries = Iterable[str | Sequence[str]]


class BertSum(Estimator[BertSumConfig]):
    """BertSumExt (Liu and Lapata 2019), and with `rerank=True` MatchSum (Zhong et al. 2020).

    A text is a string, or a list of its sentences. A summary is a string, or a list of
    alternatives.
    """

    SYSTEM = "bertsum"
    CONFIG = BertSumConfig

    summarizer_: Summarizer
    """The networks, with the summary's `length` and the `blocking` that they use."""
    summary_: dict[str, Any]
    """What the fit has to report: `epochs`, `data`, `seconds`, `notes`, `dropped` and more."""

    @property
    def name(self) -> str:
        config = self.resolved_config()
        head = "" if config.head == "transformer" else f" ({config.head} head)"
        return "BertSumExt" + head + " + cues" * config.cues + " + MatchSum" * config.rerank

    def fit(
        self,
        texts: Iterable[Text],
        summaries: Summaries,
        *,
        validation: tuple[Iterable[Text], Summaries] | None = None,
        checkpoints: Checkpoints | None = None,
    ) -> Self:
        """Train. Without `validation`, some of the pairs are set aside for it."""
        config, watch = self.resolved_config(), Stopwatch()
        pairs, held = _pairs(texts, summaries), _pairs(*validation or ((), ()))
        self.summarizer_, summary = fit(pairs, held, config, checkpoints or Checkpoints(), watch)
        self.config_, self.summary_ = config, summary | {"seconds": watch.seconds()}
        return self

    def summarize(
        self,
        texts: Iterable[Text],
        *,
        sentences: int | None = None,
        words: int | None = None,
        truncate: bool = False,
    ) -> list[Summary]:
        """Summarise each text, by default at the model's own length.

        A text is read whole, unless `truncate` asks for its start alone, as the papers do.
        """
        self.check_fitted()
        budget = None if sentences is None and words is None else Budget(sentences, words)
        documents, model, found = as_documents(texts), self.summarizer_, []
        with (
            inference(model.extractor.encoder.device),
            progress("Summarising", len(documents)) as bar,
        ):
            for document in documents:
                found.append(model.summarize(document, budget, truncate=truncate))
                bar.advance()
        return found

    def predict(self, texts: Iterable[Text]) -> list[str]:
        """Give each text's summary, a sentence a line."""
        return list(map(str, self.summarize(texts)))

    def score(self, texts: Iterable[Text], summaries: Summaries) -> float:
        """Give the mean ROUGE-1 F1 over the texts that have a summary."""
        pairs = [pair for pair in _pairs(texts, summaries) if pair.references]
        if not pairs:
            raise InputError("No text has a summary to be scored against. Give at least one.")
        found = self.summarize([pair.document for pair in pairs])
        return fmean(Judge(p).scores(s.picks).rouge1 for p, s in zip(pairs, found, strict=True))

    def _to_stored(self) -> Stored:
        model = self.summarizer_
        arrays = {
            key: tensor.numpy(force=True)
            for key, tensor in model.extractor.state_dict().items()
            if not key.startswith("encoder.")
        }
        return {"length": model.length, "blocking": model.blocking, "blend": model.blend}, arrays

    def _write_extras(self, folder: Path) -> None:
        self.summarizer_.extractor.encoder.save(folder / "encoder")
        if self.summarizer_.matcher:
            self.summarizer_.matcher.encoder.save(folder / "matcher")

    def _from_stored(self, saved: SavedModel) -> None:
        config, device, matcher = self.config_, choose_device(self.config_.device), None
        with seeded(0):  # leaves the caller's random state alone
            extractor = Extractor(Encoder.configured(saved.folder / "encoder", config), config)
        state = {key: torch.from_numpy(array) for key, array in saved.arrays.items()}
        extractor.load_state_dict(extractor.state_dict() | state)
        if config.rerank:
            matcher = Matcher(Encoder.configured(saved.folder / "matcher", config), config).to(
                device
            )
        length, blocking, blend = (saved.description[k] for k in ("length", "blocking", "blend"))
        self.summarizer_ = Summarizer(extractor.to(device), length, blocking, matcher, blend)


def _pairs(texts: Iterable[Text], summaries: Summaries) -> list[Pair]:
    documents, given = as_documents(texts), as_list(summaries, "summaries")
    if len(documents) != len(given):
        raise InputError(f"Got {len(documents):,} texts and {len(given):,} summaries.")
    references = (as_references(summary, f"Summary {n}") for n, summary in enumerate(given))
    return list(map(Pair, documents, references, strict=True))
