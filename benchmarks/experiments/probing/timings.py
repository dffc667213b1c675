"""Ours and the peers, timed in one process on the same batches; and the whole command."""

import os
from dataclasses import replace
from itertools import islice, pairwise
from statistics import fmean
from time import perf_counter
from unittest.mock import patch

import numpy as np

from ....common.data.download import fetch
from ....common.encoder.names import SMALL_ENGLISH
from ....common.encoder.pretrained import load_pretrained
from ....common.runs.record import Record
from ....common.training.checkpoints import Checkpoints
from ....probing import ProbingConfig, load_tasks
from ....probing.datasets import DATASETS
from ....probing.preparing import encoder_for, prepare
from ....probing.training import train
from ...peers.probing import AuthorsWay, OneAtATime, PlainProbe
from ..commands import cost_of, empty_folder
from ..timing import seconds_of, timing_record
from .runs import OPEN

AUTHORS_STEPS = 3


def all_caps(
    dataset: str, seed: int, *, encoder: str, limit: int, epochs: int, device: str = "cpu"
) -> Record:
    """Time all our steps. A peer's time is that of some of the same steps, multiplied."""
    config = ProbingConfig.resolve(
        "short", seed=seed, encoder=encoder, epochs=epochs, device=device
    )
    tasks = load_tasks("open", OPEN[dataset], seed=seed, limit=limit).tasks
    tasks = [replace(task, dev=task.train[:1]) for task in tasks]  # no way is timed on scoring
    model = encoder_for(tasks, config)
    with empty_folder() as folder, patch.dict(os.environ, REPRO_CACHE=str(folder)):
        started = perf_counter()
        [(probing, _)] = prepare(tasks, model, config, Checkpoints())
        encoding = perf_counter() - started
        plan, states, targets = probing.plan(), probing.states, probing.data.train
        probes = probing.new_probes(probing.caps, seed)
        ours = seconds_of(train, probes, targets, states, plan)
        tokens = states.pieces.tokens
        features = OneAtATime.load_features(states.read(np.arange(len(tokens.ids))).to(device))

    batches = list(islice(plan.batches(targets), plan.steps_per_epoch + 1))
    shape, caps = (states.width, tasks[0].n_spans, len(tasks[0].labels)), range(states.n_layers)
    cached = 0.0
    for cap in caps:  # a first step also allocates and compiles, and is left out
        peer = OneAtATime(PlainProbe(cap, *shape).to(device), tokens)
        cached += plan.steps * fmean([seconds_of(peer.step, b, features) for b in batches][1:])
    authors = AuthorsWay(PlainProbe(len(caps) // 2, *shape).to(device), tokens, encoder)
    each = [seconds_of(authors.encode_and_step, b) for b in batches[: AUTHORS_STEPS + 1]][1:]
    seconds = {
        "our_encoding": encoding,
        "our_steps": ours,
        "cached_steps": cached,
        "authors": fmean(each) * plan.steps * len(caps),
    }
    return timing_record("probing", "short", dataset, seed, seconds, {"steps": plan.steps}, device)


def command(dataset: str, seed: int, *, arguments: list[str]) -> Record:
    """Run `repro probing` in a new process with an empty cache, and give its own record."""
    _download(dataset, arguments)
    with empty_folder() as folder:
        options = "--dataset", dataset, "--seed", seed, "--out", "run", *arguments
        seconds = cost_of(["probing", *options], folder).seconds
        record = Record.read(folder / "run" / "result.json")
    record.seconds["command"] = seconds
    return record


def _download(dataset: str, arguments: list[str]) -> None:
    """Get the data and the encoders first, so that no download is timed."""
    for source in DATASETS if dataset == "open" else ():
        fetch(source)
    named = [value for option, value in pairwise(arguments) if option == "--encoder"]
    for encoder in named or [SMALL_ENGLISH]:
        load_pretrained(encoder)
