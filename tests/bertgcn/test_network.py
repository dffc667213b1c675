import math

import numpy as np
import pytest
import torch
from torch.nn.functional import elu, pad
from torch.testing import assert_close

from nlprepro.bertgcn import BertGCNConfig
from nlprepro.bertgcn.blocks import Blocks, documents_block
from nlprepro.bertgcn.memory_bank import MemoryBank, make_bank
from nlprepro.bertgcn.network import GraphNetwork, mixture
from nlprepro.common.graph.text_graph import TextGraph

N, WIDTH, CPU = 41, 6, torch.device("cpu")
TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}


@pytest.fixture(scope="module")
def texts(sample):
    return [*sample.texts[: N - 1], ""]


@pytest.fixture(scope="module")
def graph(texts):
    return TextGraph.build(texts, BertGCNConfig(min_count=2, drop_stop_words=False))


def random_network(graph, gnn, layers=2):
    torch.manual_seed(0)
    config = BertGCNConfig(gnn=gnn, layers=layers, hidden_size=5, heads=3, dropout=0)
    network = GraphNetwork(WIDTH, 4, len(graph.words.vocabulary), config)
    for parameter in network.parameters():  # biases and gains start at zero, which hides errors
        parameter.data.normal_(std=0.5)
    return network


def assert_same_function(ours, other, our_inputs, other_inputs=None):
    assert_close(ours, other, **TOLERANCE)
    found = torch.autograd.grad(ours.sin().sum(), our_inputs)
    assert_close(
        found, torch.autograd.grad(other.sin().sum(), other_inputs or our_inputs), **TOLERANCE
    )


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("gnn", ["gcn", "learned"])
def test_the_plain_gcn_is_the_dense_formula(graph, gnn, layers):
    network, x = random_network(graph, gnn, layers), torch.randn(N, WIDTH, requires_grad=True)
    adjacency = torch.tensor(graph.normalised.toarray())
    if network.gains:
        gains = torch.cat([torch.ones(N), network.gains.log_gains.exp()])
        adjacency = adjacency * gains.outer(gains).clone().fill_diagonal_(1)
    states = pad(x, (0, 0, 0, graph.n_nodes - N))
    for depth, layer in enumerate(network.layers):
        states = adjacency @ (elu(states) if depth else states) @ layer.weight + layer.bias
    ours, _ = network(Blocks(graph, CPU).whole, x)
    assert_same_function(ours, states[:N], [x, *network.parameters()])


@pytest.mark.parametrize("gnn", ["gcn", "gat"])
def test_the_plain_model_equals_dgls(graph, gnn, dgl):
    network, x = random_network(graph, gnn), torch.randn(N, WIDTH, requires_grad=True)
    converted, states = graph.to_dgl(), pad(x, (0, 0, 0, graph.n_nodes - N))
    for layer, activation in zip(network.layers, (elu, None), strict=True):
        if gnn == "gcn":
            theirs = dgl.nn.GraphConv(*layer.weight.shape, "none", activation=activation)
            weights, extra = {"weight": layer.weight}, {"edge_weight": converted.edata["weight"]}
        else:
            _, heads, width = layer.source_attention.shape
            theirs, extra = (
                dgl.nn.GATConv(len(layer.weight), width, heads, activation=activation),
                {},
            )
            weights = {"attn_l": layer.source_attention, "attn_r": layer.target_attention}
            weights["fc.weight"] = layer.weight.T
        weights["bias"] = layer.bias
        states = torch.func.functional_call(theirs, weights, (converted, states), extra).flatten(1)
    ours, _ = network(Blocks(graph, CPU).whole, x)
    assert_same_function(ours, states[:N], [x, *network.parameters()])


@pytest.mark.parametrize("gnn", ["gcn", "gat", "learned"])
def test_the_collapsed_graph_equals_the_whole_one_step_after_step(graph, gnn):
    network, blocks, start = random_network(graph, gnn), Blocks(graph, CPU), torch.randn(N, WIDTH)
    fast, plain = make_bank(network, blocks, start, gnn), MemoryBank(network, blocks, start)
    assert type(fast) is not MemoryBank
    for rows in map(np.array, ([3, 17, 5], [40, 5, 0, 9], [8])):
        fresh = torch.randn(len(rows), WIDTH, requires_grad=True)
        assert_same_function(fast(rows, fresh), plain(rows, fresh), [fresh, *network.parameters()])
    alone = np.array([N - 1]), torch.randn(1, WIDTH)  # a batch without any word
    assert_close(fast(*alone), plain(*alone), **TOLERANCE)
    assert not any(buffer.requires_grad for buffer in fast.buffers())
    assert_close(fast.word_messages(), plain.word_messages(), **TOLERANCE)


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("gnn", ["gcn", "gat", "learned"])
def test_a_text_attached_afterwards_gets_its_logits_in_the_graph(graph, texts, gnn, layers):
    network, blocks, x = (
        random_network(graph, gnn, layers),
        Blocks(graph, CPU),
        torch.randn(N, WIDTH),
    )
    bank, expected = make_bank(network, blocks, x, gnn), network(blocks.whole, x)[0]
    attached = documents_block(*graph.words.attach(texts), CPU)
    ours = network.read_words(attached, network.layers[0].project(x), bank.word_messages())
    assert_close(ours, expected, **TOLERANCE)
    assert_close(bank.logits(np.arange(N)), expected, **TOLERANCE)


@pytest.mark.parametrize(("lambda_", "first"), [(0, 0.5), (0.7, 0.78), (1, 0.9)])
def test_probabilities_are_mixed(lambda_, first):
    mixed = mixture(torch.tensor([[math.log(9), 0]]), torch.zeros(1, 2), lambda_)
    assert mixed.exp().tolist() == [pytest.approx([first, 1 - first])]
