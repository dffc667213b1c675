"""Ours and the peers, timed in one process on the same work."""

from importlib import metadata
from importlib.util import find_spec
from statistics import median
from time import perf_counter

import numpy as np
import torch

from ....common.classify.task import UNLABELLED
from ....common.data.catalogue import stop_words
from ....common.data.choosing import pick
from ....common.data.corpus import load_corpus
from ....common.errors import InputError
from ....common.graph.config import papers_cleaning
from ....common.graph.text_graph import TextGraph
from ....common.runs.record import Record
from ....textgcn import TextGCN, TextGCNConfig
from ....textgcn.training import Trainer, should_stop
from ...peers.dictionary_graph import normalised_adjacency
from ...peers.gcn import PRODUCTS, PeerTrainer, torch_coo
from ..timing import seconds_of, task_of, timing_record

TIMED_EPOCHS = 10


def epoch(dataset: str, seed: int, *, device: str = "cpu") -> Record:
    """Time one epoch with validation: the median of several, after two to warm up."""
    # DGL has no build for this Python that uses a GPU.
    libraries = ["torch_geometric", *["dgl"] * (device == "cpu")]
    if not all(map(find_spec, libraries)):
        raise InputError("This needs DGL and PyTorch Geometric; `make peers` installs them.")
    config, task = _config(dataset, seed, device), task_of(load_corpus(dataset))
    fold = task.random_fold(config.validation_share, seed)
    graph = TextGraph.build(task.texts, config)
    epochs = {"ours": Trainer(graph.normalised, task.n_classes, fold, config).epoch}
    for name, product in PRODUCTS.items():
        if name != "DGL" or "dgl" in libraries:
            propagate = product(graph.normalised, device)
            epochs[name] = PeerTrainer(propagate, graph.n_nodes, task.n_classes, fold, config).epoch
    seconds = {
        name: median([seconds_of(step) for _ in range(TIMED_EPOCHS + 2)][2:])
        for name, step in epochs.items()
    }
    versions = {name: metadata.version(name) for name in libraries}
    return timing_record(
        "textgcn", "paper", dataset, seed, seconds, {"peer_versions": versions}, device
    )


def whole_run(dataset: str, seed: int) -> Record:
    """Time both ways from raw texts to a trained model, and score both."""
    config, corpus = _config(dataset, seed), load_corpus(dataset)
    task, test = task_of(corpus), corpus.rows("test")
    labels = [None if label == UNLABELLED else label for label in task.labels]
    model = TextGCN("paper", seed=seed, device="cpu", **papers_cleaning(dataset))
    TextGCN("paper", epochs=1, **papers_cleaning(dataset)).fit(task.texts, labels)  # load kernels
    ours = seconds_of(lambda: model.fit(task.texts, labels))

    torch.optim.Adam([torch.zeros(1)])  # the first one imports torch's compiler
    started = perf_counter()
    dropped = stop_words() if config.drop_stop_words else ()
    adjacency = normalised_adjacency(task.texts, dropped, config.min_count)
    peer_graph = perf_counter() - started
    fold = task.random_fold(config.validation_share, seed)
    peer = PeerTrainer(
        torch_coo(adjacency), len(adjacency.indptr) - 1, task.n_classes, fold, config
    )
    losses = peer.validation_losses
    while len(losses) < config.epochs and not should_stop(losses, config.patience):
        peer.epoch()
    theirs = perf_counter() - started

    gold = np.unique(corpus.labels, return_inverse=True)[1][test]  # pyright: ignore
    predicted = {"ours": model.transduction_, "ports": peer.logits().argmax(dim=1).numpy()}
    details = {
        "graph_seconds": {"ours": model.summary_["seconds"]["prepare"], "ports": peer_graph},
        "epochs_run": {"ours": model.summary_["epochs"], "ports": len(losses)},
        "accuracy": {name: np.mean(each[test] == gold) for name, each in predicted.items()},
    }
    return timing_record(
        "textgcn", "paper", dataset, seed, {"ours": ours, "ports": theirs}, details
    )


def prediction(dataset: str, seed: int) -> Record:
    """Time each recipe's model on the test texts, which it has not seen."""
    corpus = load_corpus(dataset)
    train, texts = corpus.rows("train"), pick(corpus.texts, corpus.rows("test"))
    seconds = {}
    for recipe, settings in {"paper": papers_cleaning(dataset), "tuned": {}}.items():
        model = TextGCN(recipe, seed=seed, **settings)
        model.fit(pick(corpus.texts, train), corpus.labels_of(train))
        seconds[recipe] = median(seconds_of(model.predict, texts) for _ in range(5))
    return timing_record("textgcn", "paper", dataset, seed, seconds, {"texts": len(texts)})


def _config(dataset: str, seed: int, device: str = "cpu") -> TextGCNConfig:
    return TextGCNConfig(seed=seed, device=device, **papers_cleaning(dataset))
