import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score, log_loss

from nlprepro import InputError
from nlprepro.benchmarks.peers.probing import PlainProbe
from nlprepro.common.training.checkpoints import Checkpoints
from nlprepro.probing import ProbingConfig, load_tasks, training
from nlprepro.probing.control import control_task, selectivity
from nlprepro.probing.description_length import block_ends, description_length
from nlprepro.probing.fitting import Probing
from nlprepro.probing.schedule import Plan, Plateau
from nlprepro.probing.scoring import majority_f1, probabilities_of
from nlprepro.probing.targets import make_batch
from nlprepro.probing.tasks import Sentence, Target, Task

CPU = torch.device("cpu")


def plain_copy(probes, cap, probing):
    task = probing.data.task
    plain = PlainProbe(cap, probing.states.width, task.n_spans, len(task.labels), 8, 12)
    weights = {
        "logits": probes.mix.logits[cap, : cap + 1],
        "gamma": probes.mix.gamma[cap, 0],
        "mlp.0.weight": torch.cat([first.weight[cap] for first in probes.first]).T,
        "mlp.0.bias": sum(first.bias[cap, 0] for first in probes.first),
        "mlp.2.weight": probes.norm_gain[cap, 0],
        "mlp.2.bias": probes.norm_shift[cap, 0],
        "mlp.4.weight": probes.output.weight[cap].T,
        "mlp.4.bias": probes.output.bias[cap, 0],
    }
    for slot, pooling in enumerate(probes.pooling):
        weights[f"projections.{slot}.weight"] = pooling.projection.weight[cap].T
        weights[f"projections.{slot}.bias"] = pooling.projection.bias[cap, 0]
        weights[f"queries.{slot}.weight"] = pooling.query[cap]
    plain.load_state_dict(weights)
    return plain.eval()


def words_task(train, dev, name="words"):
    """Make a task of one-word sentences, from pairs of a word and its labels."""

    def sentences(pairs):
        return [Sentence((word,), (Target(((0, 1),), tuple(labels)),)) for word, labels in pairs]

    return Task(name, sentences(train), sentences(dev))


@pytest.mark.parametrize("task", ["constituents", "coref"])
def test_each_probe_of_the_stack_is_the_papers_in_outputs_and_gradients(probing_of, task):
    probing = probing_of(task)
    probes, targets = probing.new_probes(probing.caps, 0).eval(), probing.data.train
    with torch.no_grad():
        for parameter in probes.parameters():
            parameter += (
                torch.randn(parameter.shape, generator=torch.Generator().manual_seed(1)) / 3
            )
    batch = make_batch(targets, probing.states, CPU)
    logits = probes(batch)
    probes.loss(logits, batch.gold).sum().backward()
    layers = probing.states.read(np.arange(len(probing.states.pieces.tokens.ids))).float()
    for cap in range(len(probes)):
        plain = plain_copy(probes, cap, probing)
        wanted = plain(layers.transpose(0, 1)[: cap + 1], torch.from_numpy(targets.spans))
        torch.nn.functional.binary_cross_entropy_with_logits(wanted, batch.gold).backward()
        pairs = [
            (logits[cap], wanted),
            (probes.mix.logits.grad[cap, : cap + 1], plain.logits.grad),
            (probes.pooling[-1].query.grad[cap], plain.queries[-1].weight.grad),
            (probes.pooling[0].projection.weight.grad[cap].T, plain.projections[0].weight.grad),
        ]
        for ours, theirs in pairs:
            torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=1e-3)
        assert probes.mix.weights()[cap, cap + 1 :].sum() == 0
    assert all(parameter.grad[-1].abs().sum() > 0 for parameter in probes.parameters())


@pytest.mark.parametrize("recipe", ["short", "paper"])
def test_training_all_caps_together_equals_training_them_one_by_one(
    probing_of, recipe, monkeypatch
):
    """With dropout, clipping and, in `paper`, each probe's own halving, stop and best weights."""
    monkeypatch.setattr(training, "MAX_GRADIENT_NORM", 0.1)
    monkeypatch.setattr("nlprepro.probing.schedule.HALVE_AFTER", 1)
    monkeypatch.setattr("nlprepro.probing.schedule.STOP_AFTER", 2)
    probing = probing_of("srl", recipe, epochs=8, learning_rate=0.01, mix_rate=0.05)
    plan = replace(probing.plan(), validate_every=2 if recipe == "paper" else None)

    def fit(caps):
        # Cap l is at its best after l + 1 validations, so each has a history of its own.
        calls = iter(range(100))
        return probing.fit(
            probing.caps[caps], "", plan=plan, merit=lambda _: -abs(next(calls) - np.array(caps))
        )

    together, _ = fit([0, 1, 2])
    for cap in range(3):
        alone, steps = fit([cap])
        assert steps == (2 * (cap + 3) if recipe == "paper" else 24)
        for ours, theirs in zip(together.parameters(), alone.parameters(), strict=True):
            torch.testing.assert_close(ours[cap], theirs[0], atol=1e-4, rtol=1e-3)
    assert not torch.allclose(together.output.weight[0], together.output.weight[2], atol=1e-3)


def test_a_step_is_adams_with_amsgrad(probing_of):
    probing = probing_of(
        "pos", "paper", input_dropout=0, dropout=0, learning_rate=0.01, mix_rate=0.01
    )
    probes, plan, targets = probing.new_probes(probing.caps, 0), probing.plan(), probing.data.train
    plain, trainer = plain_copy(probes, 2, probing), training.Trainer(probes, plan)
    optimiser = torch.optim.Adam(plain.parameters(), 0.01, amsgrad=True)
    layers = probing.states.read(np.arange(len(probing.states.pieces.tokens.ids))).float()
    for chosen in islice(plan.batches(targets), 5):
        batch = make_batch(chosen, probing.states, CPU)
        optimiser.zero_grad()
        logits = plain(layers.transpose(0, 1), torch.from_numpy(chosen.spans))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch.gold)
        loss.backward()
        optimiser.step()
        assert trainer.take_step(batch) == pytest.approx(loss.item(), abs=1e-5)


@pytest.mark.parametrize("recipe", ["short", "paper"])
def test_an_interrupted_training_resumes_to_the_same_weights(
    probing_of, recipe, tmp_path, monkeypatch
):
    def fit(folder):
        probing = probing_of("entities", recipe, Checkpoints(folder, every_seconds=0), epochs=4)
        plan = replace(probing.plan(), validate_every=2 if recipe == "paper" else None)
        return probing.fit(probing.caps, "", plan=plan)[0].state_dict()

    whole, take_step, taken = fit(None), training.Trainer.take_step, []

    def counted(self, batch):
        taken.append(self.step)
        if len(taken) == 4:
            raise KeyboardInterrupt
        return take_step(self, batch)

    monkeypatch.setattr(training.Trainer, "take_step", counted)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path)
    torch.testing.assert_close(fit(tmp_path), whole, atol=0, rtol=0)
    torch.testing.assert_close(fit(tmp_path), whole, atol=0, rtol=0)
    assert taken == [0, 1, 2, 3, 3, 4, 5, 6, 7]


def test_the_authors_schedule(probing_of):
    targets, config = probing_of("pos").data.train, ProbingConfig.resolve("paper")
    assert Plan.of(config, "pos", targets) == Plan(250_000, 3, 1000, 0)
    assert Plan.of(config, "spr", targets) == Plan(10_000, 3, 100, 0)
    epoch = list(islice(Plan.of(config, "pos", targets).batches(targets), 3))
    assert sorted(np.concat([batch.sentence for batch in epoch])) == targets.sentence.tolist()
    plateau, history = Plateau(), []
    while not plateau.stopped:
        plateau.update(0.5, 1e-4)
        history.append(plateau.factor)
    assert history == [1] * 5 + [1 / 2] * 5 + [1 / 4] * 5 + [1 / 8] * 5 + [1 / 16]


def test_bf16_follows_float32(probing_of):
    probing = probing_of("srl")
    probes = probing.new_probes(probing.caps, 0).eval()
    batch = make_batch(probing.data.dev, probing.states, CPU)
    torch.testing.assert_close(probes(batch, torch.bfloat16), probes(batch), atol=0.08, rtol=0)


def test_divergence_is_explained(probing_of):
    probing = probing_of("pos", learning_rate=1e30, mix_rate=1e30)
    with pytest.raises(InputError, match=r"diverged.*--learning-rate"):
        probing.fit(probing.caps, "")


@pytest.mark.parametrize("classifier", ["mlp", "linear"])
@pytest.mark.parametrize("task", ["srl", "dependencies"])
def test_f1_is_scikit_learns_on_the_scored_labels(probing_of, task, classifier):
    probing = probing_of(task, epochs=8, learning_rate=0.03, classifier=classifier)
    data, (probes, _) = probing.data, probing.fit(probing.caps, "")
    chances, gold = probabilities_of(probes, data.dev, probing.states), data.dev.labels.toarray()
    said = np.pad(chances >= 0.5, [(0, 0), (0, 0), (0, gold.shape[1] - chances.shape[2])])
    wanted = [
        f1_score(gold[:, data.scored].ravel(), said[:, cap, data.scored].ravel())
        for cap in range(3)
    ]
    assert probing.score(probes).f1() == pytest.approx(wanted)
    assert 0 < wanted[-1] < 1
    assert np.allclose(chances.sum(axis=-1), 1, atol=1e-5) == (classifier == "linear")


def test_a_label_that_training_lacks_is_a_miss(probing_of):
    task = words_task([("the", "A"), ("market", "B")] * 8, [("the", "A"), ("market", "C")])
    probing = probing_of(task, epochs=30, learning_rate=0.03)
    outcomes = probing.score(probing.fit(probing.caps, "")[0])
    assert outcomes.counts[:, -1].tolist() == [[1, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize(
    ("name", "train", "dev", "wanted"),
    [
        ("words", ["A", "A", "B"], ["A", "B", "B", "B"], 1 / 4),
        ("coref", ["0", "0", "1"], ["0", "0", "0", "1"], 2 / 5),
        ("words", ["AB", "AB", "C"], ["A", "BC"], 4 / 7),
    ],
)
def test_the_majority_baseline(probing_of, name, train, dev, wanted):
    data = probing_of(words_task([("a", x) for x in train], [("a", x) for x in dev], name)).data
    found = majority_f1(data.train, data.dev, data.scored, data.task.multi_label)
    assert found == pytest.approx(wanted)


def test_a_control_label_depends_on_the_word_alone_and_follows_the_frequencies():
    words = [f"w{i}" for i in range(2000)]
    task = words_task([(w, "AAAB"[i % 4]) for i, w in enumerate(words)], [(w, "C") for w in words])
    control = control_task(task, seed=0)
    labels = [sentence.targets[0].labels[0] for sentence in control.train]
    assert control.dev == control.train != control_task(task, seed=1).train
    assert labels.count("A") / 2000 == pytest.approx(0.75, abs=0.03)
    assert labels[3::4].count("A") / 500 == pytest.approx(0.75, abs=0.06)


@pytest.mark.parametrize(("task", "is_extension"), [("pos", False), ("srl", True)])
def test_selectivity_is_the_gap_between_the_accuracies(probing_of, task, is_extension):
    probing = probing_of(task, epochs=8, learning_rate=0.03)
    probes, _ = probing.fit(probing.caps, "")
    found, dev = selectivity(probing, probing.score(probes)), probing.data.dev
    likeliest = probabilities_of(probes, dev, probing.states).argmax(axis=-1)
    accuracy = (likeliest == dev.labels.toarray().argmax(axis=1)[:, None]).mean(axis=0)
    assert found["selectivity_by_layer"] == pytest.approx(
        accuracy - found["control_accuracy_by_layer"], abs=1e-6
    )
    assert ("extension" in found["keyed_by"]) == is_extension


def test_the_online_code_sends_each_block_with_probes_that_never_saw_it(probing_of, monkeypatch):
    assert block_ends(10_000) == [10, 20, 40, 80, 160, 320, 625, 1250, 2500, 5000, 10_000]
    probing, fit, fitted = probing_of("entities"), Probing.fit, []

    def spied(self, *arguments, **options):
        assert self.data.dev is probing.data.dev
        fitted.append((self.data.train, fit(self, *arguments, **options)))
        return fitted[-1][1]

    monkeypatch.setattr(Probing, "fit", spied)
    found, train = description_length(probing), probing.data.train
    seen = [np.isin(train.spans[:, 0, 0], part.spans[:, 0, 0]) for part, _ in fitted]
    bits = seen[0].sum() * math.log2(4)
    for before, after, (_, (probes, _)) in zip(seen, [*seen[1:], True], fitted, strict=True):
        block = train[np.flatnonzero(after & ~before)]
        chances = probabilities_of(probes, block, probing.states)[:, -1]
        gold = block.labels.toarray().argmax(axis=1)
        bits += log_loss(gold, chances, normalize=False, labels=range(4)) / math.log(2)
    assert found["bits_by_layer"][-1] == pytest.approx(bits, rel=1e-4)
    assert found["compression_by_layer"][-1] == pytest.approx(2 * len(train) / bits, rel=1e-4)


def test_a_multi_label_task_has_a_binary_code_for_each_label(probing_of):
    pairs = [("the", "AB"), ("market", ""), ("rose", "C")] * 20
    found = description_length(probing_of(words_task(pairs, pairs), epochs=12, learning_rate=0.05))
    assert found["uniform_bits"] == 180
    assert found["compression_by_layer"][-1] > 2


def test_development_labels_change_nothing_but_the_score(probing_of):
    [task] = load_tasks("sample", "entities").tasks
    wrong = [
        s._replace(targets=tuple(t._replace(labels=("?",)) for t in s.targets)) for s in task.dev
    ]
    first, second = (probing_of(each) for each in (task, replace(task, dev=wrong)))
    weights = [each.fit(each.caps, "")[0].state_dict() for each in (first, second)]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
