from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler
from torch.testing import assert_close

from nlprepro import InputError
from nlprepro.common.classify.task import Task
from nlprepro.common.graph.activation import relu_dropout_linear
from nlprepro.common.graph.text_graph import TextGraph
from nlprepro.common.training.checkpoints import Checkpoints
from nlprepro.textgcn import TextGCNConfig, sgc
from nlprepro.textgcn.adam import Adam
from nlprepro.textgcn.gcn import Readout
from nlprepro.textgcn.training import Trainer, should_stop

CONFIG = TextGCNConfig(min_count=2, drop_stop_words=False, hidden_size=16, device="cpu")
ROWS = np.arange(5, 60, 2)


@pytest.fixture(scope="module")
def graph(sample):
    return TextGraph.build(sample.texts[:80], CONFIG)


@pytest.fixture(scope="module")
def fold(sample):
    labels = np.unique(sample.labels[:80], return_inverse=True)[1]
    return Task(sample.texts[:80], labels, 5, np.array([])).random_fold(0.2, 0)


def assert_same_function(ours, other, weights):
    assert_close(ours, other, rtol=1e-4, atol=1e-6)
    found, expected = (torch.autograd.grad(each.sin().sum(), weights) for each in (ours, other))
    assert_close(found, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("node_dropout", [True, False])
def test_training_step_equals_the_plain_formula(graph, fold, layers, node_dropout):
    config = replace(CONFIG, layers=layers, node_dropout=node_dropout)
    model = Trainer(graph.normalised, 5, fold, config).model
    readout, n = Readout.of(ROWS, graph.normalised, "cpu"), graph.n_nodes
    random = torch.Generator().set_state(model.generator.get_state())
    training, validating = model.first_layer()

    adjacency, (w0, *later) = torch.tensor(graph.normalised.toarray()), model.weights
    features = torch.eye(n)
    if node_dropout:
        features = 2 * features * (torch.rand(n, generator=random) >= 0.5)
    dropped, whole = adjacency @ features @ w0, adjacency @ w0
    for weight in later:
        mask = relu_dropout_linear(torch.ones(n, 16), torch.eye(16), 0.5, random)
        dropped = adjacency @ (dropped.relu() * mask) @ weight
        whole = adjacency @ whole.relu() @ weight

    assert_same_function(model(training, readout, dropout=True), dropped[ROWS], [w0, *later])
    assert_close(model(validating, readout, dropout=False), whole[ROWS])
    assert_close(model.embeddings()[1][-1], whole)


def test_model_equals_dgls_graph_conv(graph, fold, dgl):
    model = Trainer(graph.normalised, 5, fold, replace(CONFIG, dropout=0)).model
    converted, states = graph.to_dgl(), torch.eye(graph.n_nodes)
    weights = dgl.nn.EdgeWeightNorm("both")(converted, converted.edata["raw_weight"])
    assert_close(weights, converted.edata["weight"])
    assert converted.ndata["is_document"].sum() == 80
    for weight, activation in zip(model.weights, (torch.relu, None), strict=True):
        layer = dgl.nn.GraphConv(*weight.shape, "none", False, False, activation)
        states = layer(converted, states, weight=weight, edge_weight=weights)
    ours = model(model.first_layer()[0], Readout.of(ROWS, graph.normalised, "cpu"), dropout=True)
    assert_same_function(ours, states[ROWS], list(model.weights))


def test_adam_equals_tensorflows_formula():
    weights = [torch.ones(3, dtype=torch.float32) for _ in range(2)]
    optimiser = Adam(weights, 0.02, weight_decay=1e-7)
    expected, mean, square = np.ones((2, 3)), 0, 0
    for step in range(1, 5):
        gradient = np.array([1e-8, -1e-6, 1]) * step
        for weight in weights:
            weight.grad = torch.tensor(gradient, dtype=torch.float32)
        optimiser.step()
        gradient = gradient + expected * [[1e-7], [0]]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        rate = 0.02 * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        expected -= rate * mean / (np.sqrt(square) + 1e-8)
    np.testing.assert_allclose(torch.stack(weights), expected, rtol=1e-5)


def test_stopping_rule():
    assert not should_stop([1] * 10 + [9], 10)
    assert should_stop([9] + [1] * 10 + [1.01], 10)
    assert not should_stop([0, 3] + [1] * 9 + [1.1], 10)


def test_a_resumed_run_equals_an_uninterrupted_one(graph, fold, tmp_path):
    def train(epochs, folder):
        trainer = Trainer(graph.normalised, 5, fold, replace(CONFIG, epochs=epochs))
        trainer.fit(Checkpoints(folder, every_seconds=0))
        return trainer

    train(3, tmp_path)
    assert train(1, tmp_path).epochs == 3
    resumed, whole = train(8, tmp_path), train(8, None)
    assert resumed.history == whole.history
    assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_a_loss_that_is_not_finite_stops_the_run(graph, fold):
    trainer = Trainer(graph.normalised, 5, fold, replace(CONFIG, learning_rate=1e30))
    with pytest.raises(InputError, match=r"not finite.*--learning-rate"):
        trainer.fit(Checkpoints())


def test_sgc_equals_logistic_regression_on_the_stored_square(graph, fold, monkeypatch):
    monkeypatch.setattr(sgc, "PENALTIES", (0.1,))
    adjacency, train = graph.normalised.toarray().astype(float), fold.train
    features = (adjacency @ adjacency)[:80]
    features = features[:, np.ptp(features[train.rows], axis=0) > 0]
    features = MinMaxScaler().fit(features[train.rows]).transform(features)
    plain = LogisticRegression(alpha=0.1 * len(train.rows), tol=1e-8, max_iter=999)
    expected = plain.fit(features[train.rows], train.labels).predict_proba(features)
    ours = torch.tensor(sgc.sgc_logits(graph.normalised, 80, 5, fold)).softmax(dim=1)
    np.testing.assert_allclose(ours, expected, atol=0.01)


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(graph, fold):
    cpu, gpu = (
        Trainer(graph.normalised, 5, fold, replace(CONFIG, device=device, dropout=0, epochs=5))
        for device in ("cpu", "cuda")
    )
    gpu.model.load_state_dict(cpu.model.state_dict())
    for trainer in (cpu, gpu):
        trainer.fit(Checkpoints())
    assert gpu.history["validation_loss"] == pytest.approx(cpu.history["validation_loss"], rel=1e-3)
