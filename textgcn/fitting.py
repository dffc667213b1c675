"""From a task to a trained model: the paper's way, or mixed with the n-gram branch."""

from dataclasses import dataclass, replace
from statistics import fmean
from time import monotonic
from typing import Any

import numpy as np
import torch

from ..common.classify.mixture import choose_mixture
from ..common.classify.ngram_branch import PRIOR_WEIGHTS, Members, NgramBranch, NgramFeatures
from ..common.classify.task import Fold, Task
from ..common.graph.text_graph import TextGraph
from ..common.runs.record import Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.progress import duration, note
from .config import TextGCNConfig
from .frozen import FrozenGCN
from .training import Trainer

GCN_PRIOR_WEIGHT = 0.25  # its logits spread about three times as widely as an SVM's scores


@dataclass(frozen=True)
class Fitted:
    graph: TextGraph
    gcn: FrozenGCN
    embeddings: list[np.ndarray]  # of every node, by layer
    logits: np.ndarray  # of every document
    summary: dict[str, Any]
    gcn_weight: float = 1.0
    ngrams: NgramBranch | None = None


def fit(task: Task, config: TextGCNConfig, checkpoints: Checkpoints, watch: Stopwatch) -> Fitted:
    choose_device(config.device)  # refuse a missing device before any work
    with watch.stage("prepare"):
        graph = TextGraph.build(task.texts, config)
        note(f"Graph: {graph.n_nodes:,} nodes, {graph.normalised.nnz:,} non-zeros.")
    if config.ngrams:
        return _fit_mixture(task, graph, config, checkpoints, watch)
    with watch.stage("fit"):
        fold = task.random_fold(config.validation_share, config.validation_seed)
        return _freeze(graph, fold, _train(task, graph, fold, config, checkpoints, "Training"))


def _fit_mixture(
    task: Task, graph: TextGraph, config: TextGCNConfig, checkpoints: Checkpoints, watch: Stopwatch
) -> Fitted:
    """Choose the epochs and the mixture's weights on held-out folds, then refit on every label."""
    with watch.stage("prepare"):
        features, vectors = NgramFeatures.fit(task.texts, task.n_classes)
    with watch.stage("fit"):
        linear = task.n_classes, config.seed, torch.get_num_threads()
        folds = task.cross_validation(config.validation_share, config.validation_seed)
        histories, scores = [], []
        for number, fold in enumerate(folds, start=1):
            started = monotonic()
            trainer = _train(task, graph, fold, config, checkpoints, f"Fold {number}/{len(folds)}")
            members = Members.fit(vectors, fold.train, *linear)
            held_out = members.scores(vectors, fold.validation.rows)
            scores.append(np.concatenate([trainer.best_validation_logits[None], held_out]))
            histories.append(trainer.history)
            if (left := (monotonic() - started) * (len(folds) - number + 1)) > 30:
                note(f"Validated fold {number}/{len(folds)}; about {duration(left)} left.")

        prior = {"gcn": GCN_PRIOR_WEIGHT, **PRIOR_WEIGHTS}
        no_scores = np.empty((len(prior), 0, task.n_classes), np.float32)
        labels = np.array([label for fold in folds for label in fold.validation.labels], int)
        weights, summary = choose_mixture(prior, np.concatenate([no_scores, *scores], 1), labels)
        if folds:
            best_epochs = (np.argmin(history["validation_loss"]) + 1 for history in histories)
            config = replace(config, epochs=round(fmean(best_epochs)))
            summary["history"] = histories[0]
            summary["history_of"] = "The GCN alone, on the first validation fold."

        sizes = [len(fold.validation.rows) for fold in folds]
        summary["validation_split"] = {"seed": config.validation_seed, "folds": sizes}

        everything = task.without_validation()
        trainer = _train(task, graph, everything, config, checkpoints, "Refitting on every label")
        alone = _freeze(graph, everything, trainer)
        members = Members.fit(vectors, everything.train, *linear)
        ngrams = NgramBranch.merge(features, members, weights[1:])
    return replace(
        alone,
        logits=weights[0] * alone.logits + ngrams.logits(vectors),
        summary=alone.summary | summary,
        gcn_weight=float(weights[0]),
        ngrams=ngrams,
    )


def _train(
    task: Task,
    graph: TextGraph,
    fold: Fold,
    config: TextGCNConfig,
    checkpoints: Checkpoints,
    title: str,
) -> Trainer:
    trainer = Trainer(graph.normalised, task.n_classes, fold, config)
    trainer.fit(checkpoints, title)
    return trainer


def _freeze(graph: TextGraph, fold: Fold, trainer: Trainer) -> Fitted:
    messages, embeddings = ([t.cpu().numpy() for t in each] for each in trainer.model.embeddings())
    _, *later_weights = (weight.detach().cpu().numpy() for weight in trainer.model.weights)
    n = graph.n_documents
    word_messages = [layer[n:].copy() for layer in messages]
    # A text without words gets the classes' shares; in a mixture, the other models know those.
    logits = embeddings[-1][:n].copy()
    sizes = np.bincount(fold.train.labels, minlength=logits.shape[1])
    wordless = np.log(sizes.clip(min=1), dtype=np.float32) * (not trainer.config.ngrams)
    logits[np.diff(graph.document_word.indptr) == 0] = wordless
    gcn = FrozenGCN(graph.words, word_messages, later_weights, embeddings[-1][n:], wordless)
    summary = {
        "epochs": trainer.epochs,
        "notes": graph.notes(),
        "validation_split": {
            "seed": trainer.config.validation_seed,
            "train": len(fold.train.rows),
            "validation": len(fold.validation.rows),
        },
        "graph": graph.statistics(),
        "history": trainer.history,
    }
    return Fitted(graph, gcn, embeddings, logits, summary)
