"""Ours and the peers, timed in one process on the same work."""

import math
from statistics import median
from typing import Any

import numpy as np
import torch

from ....bertgcn import BertGCNConfig
from ....bertgcn.blocks import Blocks
from ....bertgcn.frozen import encoder_input
from ....bertgcn.memory_bank import make_bank
from ....bertgcn.network import GraphNetwork
from ....bertgcn.stages import EncoderBranch, JointTraining
from ....common.data.choosing import pick
from ....common.data.corpus import load_corpus
from ....common.encoder.encoder import Encoder
from ....common.encoder.names import SMALL_ENGLISH
from ....common.graph.config import papers_cleaning
from ....common.graph.text_graph import TextGraph
from ....common.runs.record import Record
from ....common.training.loop import train
from ...peers import finetuning
from ...peers.bertgcn import AuthorsWay
from ..commands import cost_of, empty_folder
from ..timing import seconds_of, task_of, timing_record

PEER_STEPS = 6


def joint_epoch(dataset: str, seed: int, *, device: str = "cpu", **settings: Any) -> Record:
    """Time a whole epoch of ours, refill included; the peer's is its median batch's, multiplied."""
    settings |= papers_cleaning(dataset)
    config = BertGCNConfig.resolve("short", seed=seed, device=device, **settings)
    task = task_of(load_corpus(dataset))
    graph, fold = TextGraph.build(task.texts, config), task.random_fold(0.1, seed)
    texts, encoder = (
        encoder_input(task.texts, graph.words, False),
        Encoder.configured(config.encoder, config),
    )
    tokens = encoder.tokenise(texts, config.max_length)
    network = GraphNetwork(encoder.width, task.n_classes, len(graph.words.vocabulary), config)
    vectors = torch.zeros(len(texts), encoder.width, device=device)
    bank = make_bank(network.to(device), Blocks(graph, encoder.device), vectors, config.gnn)
    joint = JointTraining(
        EncoderBranch(encoder, task.n_classes, "first").to(device), bank, tokens, fold, config
    )
    n_steps = math.ceil(len(texts) / config.batch_size)
    batches = np.array_split(np.random.default_rng(seed).permutation(len(texts)), n_steps)

    peer = AuthorsWay(config.encoder, texts, task.labels, graph.normalised, device)
    theirs = [
        seconds_of(peer.step, r) + seconds_of(peer.refill, r) for r in batches[: PEER_STEPS + 1]
    ]
    with encoder.training_on(tokens):
        ours = seconds_of(train, joint, config.stage(1, config.batch_size, "--encoder-rate"))

    def graph_step(rows: np.ndarray) -> None:
        bank(rows, bank.vectors[rows].requires_grad_()).sum().backward()

    bank.train()
    seconds = {
        "ours": ours,
        "authors": median(theirs[1:]) * n_steps,
        "our_refill": seconds_of(joint.branch.encode, tokens),
        "our_graph": sum(seconds_of(graph_step, rows) for rows in batches),
    }
    return timing_record("bertgcn", "short", dataset, seed, seconds, {}, device)


def fine_tuning(
    dataset: str, seed: int, *, encoder: str, n_texts: int, device: str = "cpu"
) -> Record:
    task = task_of(load_corpus(dataset))
    rows = np.random.default_rng(seed).permutation(task.labelled.rows)[:n_texts].tolist()
    job = finetuning.Job(
        encoder=encoder,
        texts=pick(task.texts, rows),
        labels=task.labels[rows].tolist(),
        device=device,
    )
    rates = {
        "ours": finetuning.ours(job),
        "tuned": finetuning.tuned_trainer(job),
        "default": finetuning.default_trainer(job),
    }
    return timing_record("bertgcn", "short", dataset, seed, {}, {"tokens_a_second": rates}, device)


def bare_command(dataset: str, seed: int) -> Record:
    Encoder.load(SMALL_ENGLISH)  # so that no download is timed
    with empty_folder() as folder:
        seconds = cost_of(["bertgcn", "--seed", seed], folder).seconds
    return timing_record("bertgcn", "tuned", dataset, seed, {"command": seconds}, {})
