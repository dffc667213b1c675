"""The runs behind BertGCN's tables."""

from dataclasses import asdict
from typing import Any

from ....bertgcn.config import BertGCNConfig
from ....common.data.corpus import load_corpus
from ....common.data.download import cache_home
from ....common.graph.config import papers_cleaning
from ....common.runs.record import Record
from ....common.training.checkpoints import Checkpoints
from ...experiment import CHECKPOINT_FOLDER, Experiment, job_checkpoints
from ...provenance import digest
from ..classification import run_on, with_fewer_labels
lazy from ....bertgcn import BertGCN

# The settings that the first stage does not read.
_LATER = {"gnn", "lambda_", "layers", "hidden_size", "heads", "dropout"}
_LATER |= {"graph_epochs", "graph_alone_rate", "graph_rate"}
_LATER |= {"joint_epochs", "batch_size", "batch_unlabelled", "encoder_rate"}
# Guesses for MiniLM on two cores without bf16. BERT-base takes eight times as long.
_MINUTES = {"mr": 10, "r8": 20, "r52": 25, "ohsumed": 20, "20ng": 80}
_PARALLEL_SHARE = 0.84  # a second core made `unseen` on MR 1.73 times as fast


class _SharedFirstStage(Checkpoints):
    """Keeps the first stage where its variants find it, and the later ones with the job."""

    def next_loop(self) -> dict[str, Any] | None:
        if self._loop:
            self._folder = CHECKPOINT_FOLDER.get()
        return super().next_loop()


def run(dataset: str, seed: int, *, recipe: str, **settings: Any) -> Record:
    cleaning = {} if recipe == "tuned" else papers_cleaning(dataset)
    model, corpus = BertGCN(recipe, seed=seed, **cleaning | settings), load_corpus(dataset)
    config, checkpoints = model.resolved_config(), job_checkpoints()
    if recipe == "short" and config.finetune_epochs:
        first = {key: value for key, value in asdict(config).items() if key not in _LATER}
        key = digest([first, corpus.texts, corpus.labels, corpus.splits])
        checkpoints = _SharedFirstStage(cache_home() / "first-stages" / key)
    return run_on(model, corpus, "svm", checkpoints=checkpoints)


def unseen(dataset: str, seed: int, *, n_train: int, n_test: int) -> Record:
    """A user's job: few labels, no option set, and texts that training never saw."""
    corpus = with_fewer_labels(load_corpus(dataset, seed=seed, limit=n_test), n_train, seed)
    return run_on(BertGCN(seed=seed), corpus, "svm", inductive=True)


def experiment(recipe: str, variant: str, dataset: str, **settings: Any) -> Experiment:
    """The `paper` recipe needs a GPU, so it belongs to the `paper` tier alone."""
    seeds, paper_seeds = (0, 10) if recipe == "paper" else (1, 3)
    name = f"bertgcn/{recipe}/{variant}-{dataset}"
    is_main = variant == "minilm-gcn" or (variant, recipe) == ("bert-gcn", "paper")
    minutes = _MINUTES[dataset] * (8 if "encoder" in settings else 1)
    return Experiment(
        name,
        run,
        dataset,
        {"recipe": recipe, **settings},
        seeds,
        paper_seeds,
        smoke={"drop_stop_words": False} if (variant, dataset) == ("minilm-gcn", "mr") else None,
        config=BertGCNConfig if is_main else None,
        minutes=None if recipe == "paper" else minutes,
        parallel_share=_PARALLEL_SHARE,
    )
