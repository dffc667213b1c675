import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.errors import InputError
from nlprepro.common.training.checkpoints import Checkpoints
from nlprepro.common.training.config import Schedule
from nlprepro.common.training.loop import train
from nlprepro.common.training.objective import Objective
from nlprepro.common.training.progress import speaking
from nlprepro.common.training.seeding import seeded

SCHEDULE = Schedule(epochs=3, batch_size=8, warm_up=0.2, decay="linear", weight_decay=0.1)


class Banked(Objective):
    """A classifier whose loss depends on a memory bank, and which can be interrupted."""

    def __init__(self, folder, texts, stop_at=None):
        super().__init__()
        self.encoder = Encoder.load(folder, token_budget=100)
        self.tokens = self.encoder.tokenise(texts[:30])
        self.n_examples = len(self.tokens)
        self.labels = nn.Buffer(torch.arange(30) % 3, persistent=False)
        self.bank = nn.Buffer(torch.zeros(30, self.encoder.width))
        with seeded(0):
            self.head = nn.Linear(self.encoder.width, 3)
        self.calls, self.stop_at = 0, stop_at

    def parameter_groups(self):
        return [(self.encoder.parameters(), 3e-3), (self.head.parameters(), 1e-2)]

    def before_epoch(self, epoch):
        self.bank += torch.randn_like(self.bank)

    def loss(self, rows):
        self._count()
        vectors = self.encoder.pooled(self.tokens, rows, "mean")
        self.bank[rows] = vectors.detach()
        return cross_entropy(self.head(vectors - self.bank.mean(0)), self.labels[rows])

    def validate(self):
        self._count()
        self.bank = self.encoder.encode(self.tokens, "mean")
        logits = self.head(self.bank - self.bank.mean(0))
        return {"validation_accuracy": (logits.argmax(1) == self.labels).float().mean()}

    def _count(self):
        self.calls += 1
        if self.calls == self.stop_at:
            raise KeyboardInterrupt


class Line(Objective):
    """Linear regression with scripted validation scores."""

    n_examples = 10

    def __init__(self, scores=()):
        super().__init__()
        with seeded(0):
            self.line = nn.Linear(4, 1)
            self.inputs = torch.randn(10, 4)
        self.scores = list(scores)
        self.batches, self.weights = [], []

    def parameter_groups(self):
        return [(self.parameters(), 0.1)]

    def loss(self, rows):
        assert self.training
        self.batches.append(rows.tolist())
        return (self.line(self.inputs[rows]) - 3).square().mean()

    def validate(self):
        assert not self.training
        assert not torch.is_grad_enabled()
        self.weights.append(self.line.weight.clone())
        return {"validation_accuracy": self.scores[len(self.weights) - 1]} if self.scores else {}


def fit(objective, checkpoints=None):
    with objective.encoder.training_on(objective.tokens):
        return train(objective, replace(SCHEDULE, start_competes=True), checkpoints)


def test_an_encoder_learns(tiny_encoder, sample_texts):
    outcome = train(Banked(tiny_encoder, sample_texts["en"]), replace(SCHEDULE, epochs=8))
    assert outcome.epochs == 8
    assert outcome.best["validation_accuracy"] > 0.8


# The calls are a validation, then four steps and a validation for each epoch.
@pytest.mark.parametrize("stop_at", [2, 4, 6, 7, 9, 16])
def test_a_resumed_run_equals_an_uninterrupted_one(tiny_bert, sample_texts, tmp_path, stop_at):
    whole = Banked(tiny_bert, sample_texts["en"])
    expected = fit(whole)
    with pytest.raises(KeyboardInterrupt):
        fit(Banked(tiny_bert, sample_texts["en"], stop_at), Checkpoints(tmp_path, 0))
    resumed = Banked(tiny_bert, sample_texts["en"])
    outcome = fit(resumed, Checkpoints(tmp_path, 0))
    assert replace(outcome, seconds=0) == replace(expected, seconds=0)
    assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
    assert resumed.calls == (16 if stop_at == 2 else 17 - stop_at)


def test_a_finished_stage_is_not_repeated(tmp_path):
    first, again = Line([1, 3, 2]), Line()
    outcome = train(first, SCHEDULE, Checkpoints(tmp_path))
    assert train(again, SCHEDULE, Checkpoints(tmp_path)) == outcome
    assert not again.batches
    assert not again.training
    assert torch.equal(again.line.weight, first.weights[1])


def test_training_only_the_used_embeddings_changes_nothing(tiny_encoder, sample_texts):
    narrow, wide = (Banked(tiny_encoder, sample_texts["en"]) for _ in range(2))
    with narrow.encoder.training_on(narrow.tokens):
        train(narrow, SCHEDULE)
    train(wide, SCHEDULE)
    assert_close(narrow.state_dict(), wide.state_dict(), atol=1e-6, rtol=0)


def test_the_steps_equal_a_plain_loop():
    ours, plain = Line(), Line()
    train(ours, replace(SCHEDULE, max_gradient_norm=0.5))
    groups = [{"params": [plain.line.weight]}, {"params": [plain.line.bias], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, 0.1, weight_decay=0.1)
    for rows, factor in zip(ours.batches, [0.5, 1, 0.8, 0.6, 0.4, 0.2], strict=True):
        optimiser.zero_grad()
        plain.loss(np.array(rows)).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        for group in optimiser.param_groups:
            group["lr"] = 0.1 * factor
        optimiser.step()
    assert_close(ours.state_dict(), plain.state_dict())


def test_the_rates_drop_after_the_given_epoch():
    schedule = Schedule(epochs=3, batch_size=1, drop_after_epoch=2)
    assert [schedule.rate_factor(step, 2) for step in range(6)] == [1, 1, 1, 1, 0.1, 0.1]


def test_each_epoch_is_a_new_seeded_shuffle():
    runs = [Line() for _ in range(3)]
    for objective, seed in zip(runs, [0, 0, 1], strict=True):
        train(objective, Schedule(epochs=2, batch_size=10, seed=seed))
    first, second = runs[0].batches
    assert first != second
    assert sorted(first) == sorted(second) == list(range(10))
    assert runs[0].batches == runs[1].batches != runs[2].batches


@pytest.mark.parametrize(
    ("scores", "start_competes", "best_epoch"),
    [([1, 2, 2], False, 2), ([1, 2, 3], False, 3), ([], False, 3), ([5, 1, 5, 2], True, 0)],
)
def test_the_earliest_best_epoch_is_kept(scores, start_competes, best_epoch):
    objective = Line(scores)
    outcome = train(objective, replace(SCHEDULE, start_competes=start_competes))
    assert outcome.best_epoch == best_epoch
    assert outcome.history.get("validation_accuracy", []) == scores[-3:]
    assert torch.equal(objective.line.weight, objective.weights[best_epoch - 4])


def test_no_loss_skips_the_update():
    objective = Line()
    objective.loss = lambda rows: None
    train(objective, SCHEDULE)
    assert torch.equal(objective.line.weight, Line().line.weight)


def test_the_callers_random_state_is_left_alone(tiny_roberta, sample_texts):
    before = torch.get_rng_state(), random.getstate()
    fit(Banked(tiny_roberta, sample_texts["en"]))
    assert torch.equal(torch.get_rng_state(), before[0])
    assert random.getstate() == before[1]


def test_a_loss_that_is_not_finite_names_the_rate():
    objective = Line()
    objective.inputs[3] = torch.nan
    with pytest.raises(InputError, match=r"epoch 1: the loss is not finite. Lower --graph-rate"):
        train(objective, replace(SCHEDULE, rate_option="--graph-rate"))


def test_running_out_of_memory_names_the_option():
    objective = Line()
    objective.loss = lambda rows: torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(InputError, match=r"Out of memory. Lower --token-budget"):
        train(objective, SCHEDULE)
    objective.loss = lambda rows: torch.ones(2) @ torch.ones(3)
    with pytest.raises(RuntimeError, match="size"):
        train(objective, SCHEDULE)


def test_progress_shows_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr("nlprepro.common.training.progress.FIRST_LINE_SECONDS", 0)
    with speaking():
        train(Line(), SCHEDULE, title="Stage 1")
    assert "/6, about 1 s left, epoch 1/3, train loss" in capsys.readouterr().err


def test_slow_saves_are_made_less_often(tmp_path, monkeypatch):
    clock, saved_at = [0], []

    def save(*_):
        saved_at.append(clock[0])
        clock[0] += 5

    monkeypatch.setattr("nlprepro.common.training.checkpoints.monotonic", lambda: clock[0])
    monkeypatch.setattr(torch, "save", save)
    checkpoints = Checkpoints(tmp_path, every_seconds=20)
    for _ in range(300):
        clock[0] += 1
        checkpoints.offer(dict)
    assert saved_at == [20, 225]


@pytest.mark.cuda
def test_training_on_a_gpu(tiny_bert, sample_texts):
    objective = Banked(tiny_bert, sample_texts["en"]).cuda()
    with objective.encoder.training_on(objective.tokens):
        outcome = train(objective, replace(SCHEDULE, epochs=8))
    assert outcome.best["validation_accuracy"] > 0.8
    on_gpu = objective.encoder.encode(objective.tokens).cpu()
    assert_close(objective.encoder.cpu().encode(objective.tokens), on_gpu, atol=0.1, rtol=0.05)
